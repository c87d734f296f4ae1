package main

import (
	"math/big"
	"regexp"
	"testing"
)

func FuzzByteSize(f *testing.F) {
	for _, seed := range []string{"0", "7B", "2KiB", "512MiB", "1GiB", "", "MiB", "-1", "1.5GiB", "1GB", "9999999999999GiB"} {
		f.Add(seed)
	}
	syntax := regexp.MustCompile(`^(\d+)(?:([KMG])iB|B)?$`)
	f.Fuzz(func(t *testing.T, text string) {
		want, valid := new(big.Int), false
		if match := syntax.FindStringSubmatch(text); match != nil {
			want.SetString(match[1], 10)
			valid = want.Lsh(want, map[string]uint{"K": 10, "M": 20, "G": 30}[match[2]]).IsInt64()
		}
		var got byteSize
		if err := got.UnmarshalText([]byte(text)); (err == nil) != valid || valid && int64(got) != want.Int64() {
			t.Errorf("%q gave %d, %v; want %v", text, got, err, want)
		}
	})
}
