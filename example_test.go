package source_test

import (
	"fmt"

	source "example.com/planner"
)

// A worker does a job's shards only if both have the same digest.
func ExampleDigest() {
	fmt.Println(len(source.Digest()), "hexadecimal digits")
	// Output: 16 hexadecimal digits
}
