package localpg

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

const (
	oldestVersion = 15
	anyVersion    = 0
)

// usualPlaces are where Debian, Red Hat, Homebrew and Postgres.app put the server's programs, off the PATH.
var usualPlaces = []string{
	"/usr/lib/postgresql/*/bin/postgres",
	"/usr/pgsql-*/bin/postgres",
	"/opt/homebrew/opt/postgresql*/bin/postgres",
	"/usr/local/opt/postgresql*/bin/postgres",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin/postgres",
	"/Applications/Postgres.app/Contents/Versions/*/bin/postgres",
}

// Find returns the folder of the programs that Start would use for new data, or says how to install them.
func Find(ctx context.Context) (string, error) {
	owner, err := serverAccount()
	if err != nil {
		return "", err
	}
	return findPrograms(ctx, owner, anyVersion)
}

// findPrograms returns the folder of the given major version, or of the newest, among those that owner can run.
func findPrograms(ctx context.Context, owner account, want int) (string, error) {
	var best string
	var bestVersion int
	var passedOver []error
	for _, postgres := range installed() {
		version, err := majorVersion(ctx, owner, postgres)
		switch {
		case ctx.Err() != nil:
			return "", ctx.Err()
		case err != nil:
			passedOver = append(passedOver, err)
		case version < oldestVersion, want != anyVersion && version != want:
			passedOver = append(passedOver, fmt.Errorf("%s is version %d", postgres, version))
		case version > bestVersion:
			best, bestVersion = filepath.Dir(postgres), version
		}
	}
	if best == "" {
		return "", errors.Join(notInstalled(want), errors.Join(passedOver...))
	}
	return best, nil
}

func notInstalled(want int) error {
	if want == anyVersion {
		return fmt.Errorf("found no PostgreSQL %d or newer: install it with `apt-get install postgresql` or "+
			"`brew install postgresql@18`, or put its bin folder on PATH", oldestVersion)
	}
	return fmt.Errorf("found no PostgreSQL %[1]d, which wrote this data: install it with `apt-get install "+
		"postgresql-%[1]d` or `brew install postgresql@%[1]d`, or put its bin folder on PATH", want)
}

// installed lists the real path of each postgres program, those on PATH first.
func installed() []string {
	var candidates, found []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) {
			candidates = append(candidates, filepath.Join(dir, "postgres"))
		}
	}
	for _, pattern := range usualPlaces {
		matches, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		candidates = append(candidates, matches...)
	}
	for _, candidate := range candidates {
		if path, err := filepath.EvalSymlinks(candidate); err == nil && !slices.Contains(found, path) {
			found = append(found, path)
		}
	}
	return found
}

func majorVersion(ctx context.Context, owner account, postgres string) (int, error) {
	cmd := exec.CommandContext(ctx, postgres, "--version")
	owner.adopt(cmd)
	out, err := cmd.Output()
	if errors.Is(err, os.ErrPermission) && owner.borrowed() {
		return 0, fmt.Errorf("%s is out of reach of the user %s, and PostgreSQL refuses to run as root", postgres, borrowedUser)
	}
	if err != nil {
		return 0, fmt.Errorf("run %s: %w", postgres, err)
	}
	var version int
	if _, err := fmt.Sscanf(string(out), "postgres (PostgreSQL) %d", &version); err != nil {
		return 0, fmt.Errorf("%s gave its version as %q", postgres, out)
	}
	return version, nil
}
