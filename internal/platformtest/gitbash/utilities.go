package main

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"mvdan.cc/sh/v3/interp"
)

// listUtilities returns the utilities by name. Each has only the options that the tests use, and rejects the others.
func listUtilities() map[string]func(args []string) error {
	return map[string]func([]string) error{
		"basename": func(args []string) error { return printLines(filepath.Base(args[0])) },
		"cat":      runCat,
		"cp":       func(args []string) error { return copyFile(args[0], args[1]) },
		"dirname":  func(args []string) error { return printLines(filepath.ToSlash(filepath.Dir(args[0]))) },
		"echo":     func(args []string) error { return printLines(strings.Join(args, " ")) },
		"env":      runEnv,
		"grep":     runGrep,
		"head":     runHead,
		"ls":       runLs,
		"mkdir":    applyToOperands("p", func(path string) error { return os.MkdirAll(path, 0o755) }),
		"mv":       func(args []string) error { return os.Rename(args[0], args[1]) },
		"rm":       applyToOperands("rf", os.RemoveAll),
		"seq":      runSeq,
		"sleep":    applyToOperands("", sleepSeconds),
		"touch":    applyToOperands("", touchFile),
		"uname":    func([]string) error { return printLines("MINGW64_NT-10.0") },
		"wc":       runWc,
	}
}

// parseFlags returns the operands in args, and which of the Boolean flags in letters are set. It exits on any other flag.
func parseFlags(args []string, letters string) (operands []string, isSet func(letter string) bool) {
	flags := pflag.NewFlagSet("", pflag.ExitOnError)
	for letter := range strings.SplitSeq(letters, "") {
		flags.BoolP(letter, letter, false, "")
	}
	_ = flags.Parse(args) // ExitOnError
	return flags.Args(), flags.Changed
}

func applyToOperands(letters string, apply func(string) error) func([]string) error {
	return func(args []string) (err error) {
		operands, _ := parseFlags(args, letters)
		for _, operand := range operands {
			err = errors.Join(err, apply(operand))
		}
		return err
	}
}

func printLines(lines ...string) error {
	for _, line := range lines {
		if _, err := fmt.Println(line); err != nil {
			return err
		}
	}
	return nil
}

// copyInput copies the files at paths to output, or the standard input if there are none.
func copyInput(output io.Writer, paths []string) error {
	if len(paths) == 0 {
		paths = []string{"-"}
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if path == "-" {
			content, err = io.ReadAll(os.Stdin)
		}
		if errors.Is(err, os.ErrNotExist) {
			err = fmt.Errorf("%s: No such file or directory", path)
		}
		if err != nil {
			return err
		}
		if _, err := output.Write(content); err != nil {
			return err
		}
	}
	return nil
}

func runCat(args []string) error {
	paths, _ := parseFlags(args, "")
	return copyInput(os.Stdout, paths)
}

func copyFile(source, target string) error {
	content, err := os.ReadFile(source)
	if err != nil {
		return err
	}
	if info, err := os.Stat(target); err == nil && info.IsDir() {
		target = filepath.Join(target, filepath.Base(source))
	}
	return os.WriteFile(target, content, 0o644)
}

func runEnv(args []string) error {
	for ; len(args) > 0 && strings.Contains(args[0], "="); args = args[1:] {
		name, value, _ := strings.Cut(args[0], "=")
		_ = os.Setenv(name, value)
	}
	if len(args) == 0 {
		return printLines(os.Environ()...)
	}
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	return cmd.Run()
}

func runGrep(args []string) error {
	operands, isSet := parseFlags(args, "EFcqx")
	if isSet("F") {
		operands[0] = regexp.QuoteMeta(operands[0])
	}
	if isSet("x") {
		operands[0] = "^(" + operands[0] + ")$"
	}
	var input bytes.Buffer
	pattern, err := regexp.Compile(operands[0])
	if err := errors.Join(err, copyInput(&input, operands[1:])); err != nil {
		return err
	}
	matches := slices.DeleteFunc(slices.Collect(strings.Lines(input.String())), func(line string) bool {
		return !pattern.MatchString(strings.TrimSuffix(line, "\n"))
	})
	if isSet("c") {
		fmt.Println(len(matches))
	} else if !isSet("q") {
		fmt.Print(strings.Join(matches, ""))
	}
	if len(matches) == 0 {
		return interp.ExitStatus(1)
	}
	return nil
}

func runHead(args []string) error {
	flags := pflag.NewFlagSet("", pflag.ExitOnError)
	lineCount, byteCount := flags.IntP("lines", "n", 10, ""), flags.IntP("bytes", "c", 0, "")
	_ = flags.Parse(args) // ExitOnError
	var input bytes.Buffer
	err := copyInput(&input, flags.Args())
	if flags.Changed("bytes") {
		fmt.Print(string(input.Next(*byteCount)))
		return err
	}
	lines := slices.Collect(strings.Lines(input.String()))
	fmt.Print(strings.Join(lines[:min(*lineCount, len(lines))], ""))
	return err
}

func runLs(args []string) error {
	paths, isSet := parseFlags(args, "A1")
	entries, err := os.ReadDir(append(paths, ".")[0])
	for _, entry := range entries {
		if isSet("A") || !strings.HasPrefix(entry.Name(), ".") {
			fmt.Println(entry.Name())
		}
	}
	return err
}

func runSeq(args []string) error {
	args = append([]string{"1"}, args...)
	first, firstErr := strconv.Atoi(args[len(args)-2])
	last, lastErr := strconv.Atoi(args[len(args)-1])
	var output bytes.Buffer
	for number := first; number <= last; number++ {
		fmt.Fprintln(&output, number)
	}
	_, err := output.WriteTo(os.Stdout)
	return errors.Join(firstErr, lastErr, err)
}

func sleepSeconds(seconds string) error {
	duration, err := time.ParseDuration(seconds + "s")
	time.Sleep(duration)
	return err
}

func touchFile(path string) error {
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	return errors.Join(file.Close(), os.Chtimes(path, time.Now(), time.Now()))
}

func runWc(args []string) error {
	paths, isSet := parseFlags(args, "cl")
	var input bytes.Buffer
	err := copyInput(&input, paths)
	if isSet("c") {
		fmt.Println(input.Len())
	} else {
		fmt.Println(bytes.Count(input.Bytes(), []byte("\n")))
	}
	return err
}
