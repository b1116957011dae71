package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"example.com/planner/dataset"
)

// These annotate the flags that name files. An input's annotation lists the files that its own file refers to.
const (
	inputFlag  = "input"
	outputFlag = "output"
	folderFlag = "output folder"
)

// InputFlag adds a flag that names something to read. No output of the command may replace it.
func InputFlag(cmd *cobra.Command, path *string, name, usage string) {
	pathFlag(cmd, inputFlag, path, name, usage)
}

// OutputFlag adds a flag that names a file to write. It is checked before the command runs.
func OutputFlag(cmd *cobra.Command, path *string, name, usage string) {
	pathFlag(cmd, outputFlag, path, name, usage)
}

// OutputFolderFlag is OutputFlag for a folder, which need not exist. Give its files to CheckOutputs.
func OutputFolderFlag(cmd *cobra.Command, path *string, name, usage string) {
	pathFlag(cmd, folderFlag, path, name, usage)
}

func pathFlag(cmd *cobra.Command, kind string, path *string, name, usage string) {
	cmd.Flags().StringVar(path, name, "", usage)
	cmd.Flags().Lookup(name).Annotations = map[string][]string{kind: nil}
}

// RefersTo says that the input named by a flag is read from further files, and checks the outputs against those.
func RefersTo(cmd *cobra.Command, flag string, files []string) error {
	cmd.Flags().Lookup(flag).Annotations[inputFlag] = files
	return CheckOutputs(cmd)
}

// pathsOf lists what the given flags of one kind name.
func pathsOf(cmd *cobra.Command, kind string) (paths []string) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if referred, ok := flag.Annotations[kind]; ok {
			paths = append(paths, flag.Value.String())
			paths = append(paths, referred...)
		}
	})
	return paths
}

// CheckOutputs applies CheckOutput to a command's outputs and to some more, which must all differ.
func CheckOutputs(cmd *cobra.Command, more ...string) error {
	outputs := append(pathsOf(cmd, outputFlag), more...)
	for _, folder := range pathsOf(cmd, folderFlag) {
		info, err := os.Stat(folder)
		if err != nil {
			outputs = append(outputs, filepath.Clean(folder))
		} else if !info.IsDir() {
			return fmt.Errorf("cannot write into %s: it is a file; name a folder", folder)
		}
	}
	inputs := pathsOf(cmd, inputFlag)
	seen := map[string]bool{}
	for _, path := range outputs {
		if err := CheckOutput(path, inputs...); err != nil {
			return err
		}
		absolute, err := filepath.Abs(path)
		if err != nil {
			return err
		}
		if seen[absolute] {
			return Usagef("two outputs are named %s; give each a name of its own", path)
		}
		seen[absolute] = true
	}
	return nil
}

// CheckOutput refuses an output path that cannot be written, or that would replace one of the inputs.
func CheckOutput(path string, inputs ...string) error {
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("cannot write %s: there is no folder %s; create it first", path, filepath.Dir(path))
	}
	existing, err := os.Stat(path)
	if err != nil {
		return nil
	}
	if existing.IsDir() {
		return fmt.Errorf("cannot write %s: it is a folder; name a file", path)
	}
	isOutput := func(info os.FileInfo) bool { return info.Mode().IsRegular() && os.SameFile(info, existing) }
	if slices.ContainsFunc(filesOf(inputs), isOutput) {
		return fmt.Errorf("cannot write %s: it is also an input; choose another name", path)
	}
	return nil
}

// filesOf describes what some inputs are read from: files, the logs in folders and globs, and standard input for "-".
// An input that cannot be found is left for its reader to report.
func filesOf(inputs []string) (files []os.FileInfo) {
	for _, input := range inputs {
		paths, _ := dataset.Files(input)
		for _, path := range paths {
			info, err := os.Stat(path)
			if path == "-" {
				info, err = os.Stdin.Stat()
			}
			if err == nil {
				files = append(files, info)
			}
		}
	}
	return files
}
