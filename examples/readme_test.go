package examples_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"
)

func TestReadmeProgram(t *testing.T) {
	readme, err := os.ReadFile("../README.md")
	if err != nil {
		t.Fatal(err)
	}
	match := regexp.MustCompile("(?s)```go\\s+(package main.*?)```").FindSubmatch(readme)
	if match == nil {
		t.Fatal("the README has no program")
	}
	dir := t.TempDir()
	source := filepath.Join(dir, "main.go")
	if err := os.WriteFile(source, match[1], 0o600); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(build(t, source))
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil || string(out) != "hello\n" {
		t.Errorf("got %q, %v", out, err)
	}
}
