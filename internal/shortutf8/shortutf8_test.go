package shortutf8

import (
	"testing"
	"unicode/utf8"
)

func TestAgreesWithTheStandardLibrary(t *testing.T) {
	// Past the first two bytes, only the edges of the ranges matter.
	edges := []byte{0x00, 0x7F, 0x80, 0xBF, 0xC0, 0xC2, 0xFF}
	for start := range 1 << 16 {
		for i := range len(edges) * len(edges) {
			text := []byte{byte(start >> 8), byte(start), edges[i/len(edges)], edges[i%len(edges)]}
			for n := range 5 {
				if Valid(text[:n]) != utf8.Valid(text[:n]) {
					t.Fatalf("%x: got %v", text[:n], Valid(text[:n]))
				}
			}
		}
	}
}
