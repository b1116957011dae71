// Package source identifies the code that a program was built from. It lies at the module's root
// because only from there can the other folders be embedded.
package source

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
)

// tree holds every folder that a cluster's worker runs code from.
//
//go:embed go.mod cluster compare dataset device embed internal lp planner policy problem sampling system trajectory
var tree embed.FS

// Digest returns a hash of that code. It is the same in every program built from it, whatever version the Go
// tool records: that is "(devel)" or "+dirty" for any working copy, and v0.0.0 behind a replace directive.
func Digest() string { return ownDigest() }

var ownDigest = sync.OnceValue(func() string { return digest(tree) })

// digestBytes keeps a digest short enough to be read in a message.
const digestBytes = 8

func digest(files fs.FS) string {
	hash := sha256.New()
	err := fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, err error) error {
		if err != nil || !compiled(name) {
			return err
		}
		text, err := fs.ReadFile(files, name)
		hash.Write(fmt.Appendln(nil, name, len(text)))
		hash.Write(text)
		return err
	})
	if err != nil {
		panic(err) // embedded files are always readable
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:digestBytes])
}

// compiled reports whether a file goes into a program, unlike tests and an editor's leftovers.
func compiled(name string) bool {
	kinds := []string{".go", ".s", ".c", ".h", ".yaml", ".mod"}
	return slices.Contains(kinds, path.Ext(name)) && !strings.HasSuffix(name, "_test.go")
}
