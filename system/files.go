package system

import (
	"bytes"
	"encoding/xml"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// Files lists the files that a definition refers to: a MuJoCo model with what it includes and its assets, or a
// process's program and those of its arguments that name a file. What the program opens by itself is not known.
func (d *Definition) Files() []string {
	var paths []string
	switch {
	case d.Process != nil:
		paths = d.Process.paths()
	case d.MuJoCo != nil:
		paths = d.MuJoCo.paths()
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !isFile(path) })
	slices.Sort(paths)
	return slices.Compact(paths)
}

// paths returns each word of the command as a path, and the value of each word such as --config=plant.json.
func (p *Process) paths() (paths []string) {
	for i, word := range p.Command {
		paths = append(paths, relativeTo(p.Dir, word))
		if _, value, ok := strings.Cut(word, "="); ok {
			paths = append(paths, relativeTo(p.Dir, value))
		}
		if i == 0 && filepath.Base(word) == word {
			program, _ := exec.LookPath(word) // a missing one is reported when it is started
			paths = append(paths, program)
		}
	}
	return paths
}

// Path returns where the model's File is.
func (m *MuJoCo) Path() string { return relativeTo(m.Dir, m.File) }

// paths returns every place at which MuJoCo may look for a file of the model. Its versions differ in where they do.
func (m *MuJoCo) paths() []string {
	var refs mjcfReferences
	if m.File == "" {
		refs.folders = []string{m.Dir}
		refs.scan(strings.NewReader(m.XML))
	} else {
		refs.scanFile(m.Path())
	}
	for {
		paths := refs.paths()
		unread := slices.IndexFunc(paths, func(path string) bool {
			return isMJCF(path) && !slices.Contains(refs.documents, path)
		})
		if unread < 0 {
			return append(paths, refs.documents...)
		}
		refs.scanFile(paths[unread])
	}
}

// mjcfReferences gathers what the documents of one model say about files.
type mjcfReferences struct {
	documents []string
	folders   []string // of the documents
	assetDirs []string // from meshdir, texturedir and assetdir
	names     []string // from file, and from fileup and its like for the sides of a cube
}

func (r *mjcfReferences) scanFile(path string) {
	r.documents = append(r.documents, path)
	if folder := filepath.Dir(path); !slices.Contains(r.folders, folder) {
		r.folders = append(r.folders, folder)
	}
	if text, err := os.ReadFile(path); err == nil { // MuJoCo reports one that cannot be read
		r.scan(bytes.NewReader(text))
	}
}

func (r *mjcfReferences) scan(document io.Reader) {
	decoder := xml.NewDecoder(document)
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil } // as MuJoCo does
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return
		}
		element, _ := token.(xml.StartElement)
		for _, attribute := range element.Attr {
			switch key := attribute.Name.Local; {
			case strings.HasPrefix(key, "file"):
				r.names = append(r.names, attribute.Value)
			case key == "meshdir", key == "texturedir", key == "assetdir":
				r.assetDirs = append(r.assetDirs, attribute.Value)
			}
		}
	}
}

func (r *mjcfReferences) paths() (paths []string) {
	for _, folder := range r.folders {
		for _, assets := range append([]string{"."}, r.assetDirs...) {
			dir := relativeTo(folder, assets)
			for _, name := range r.names {
				stripped := filepath.Base(name) // as the compiler's strippath has it
				paths = append(paths, relativeTo(dir, name), relativeTo(dir, stripped))
			}
		}
	}
	return paths
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}
