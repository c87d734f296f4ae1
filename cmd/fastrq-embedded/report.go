package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"text/tabwriter"
	"unicode/utf8"
)

// A report is the flag of the commands that print rows.
type report struct {
	JSON bool `help:"Print a JSON array, not a table."`
}

// A row is marshalled as it is for JSON.
type row interface {
	// cells returns the columns, with tabs between. A user's text goes last, where neither
	// its length nor its script can upset the others.
	cells() string
}

func writeRows[T row](r report, out io.Writer, header string, rows []T) error {
	if r.JSON {
		encoder := json.NewEncoder(forJSON(out))
		encoder.SetIndent("", "  ")
		return encoder.Encode(append([]T{}, rows...)) // never null
	}
	buffered := bufio.NewWriter(out)
	table := tabwriter.NewWriter(buffered, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, header)
	for _, row := range rows {
		fmt.Fprintln(table, row.cells())
	}
	return cmp.Or(table.Flush(), buffered.Flush())
}

// ifBinary returns the bytes of s if a JSON string cannot hold them exactly.
func ifBinary(s string) []byte {
	if utf8.ValidString(s) {
		return nil
	}
	return []byte(s)
}
