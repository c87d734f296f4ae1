//go:build !unix

package session

func cpuFields() []field { return nil }
