package localpg

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"runtime"
	"syscall"
)

const borrowedUser = "nobody"

// account is the user that PostgreSQL runs as. The zero value is the caller.
type account struct {
	credential *syscall.Credential
}

// serverAccount borrows another user when the caller is root, whom PostgreSQL refuses.
func serverAccount() (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	if runtime.GOOS != "linux" {
		return account{}, errors.New("PostgreSQL refuses to run as root: run this as another user")
	}
	u, err := user.Lookup(borrowedUser)
	if err != nil {
		return account{}, fmt.Errorf("PostgreSQL refuses to run as root, and needs another user: %w", err)
	}
	var credential syscall.Credential
	if _, err := fmt.Sscan(u.Uid+" "+u.Gid, &credential.Uid, &credential.Gid); err != nil {
		return account{}, fmt.Errorf("read the ids of the user %s: %w", borrowedUser, err)
	}
	return account{&credential}, nil
}

func (a account) borrowed() bool { return a.credential != nil }

// adopt makes cmd run as this user, free of the caller's locale and working folder.
func (a account) adopt(cmd *exec.Cmd) {
	cmd.Dir = "/"
	cmd.Env = append(os.Environ(), "LC_ALL=C")
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.Credential = a.credential
}

// handOver gives a file or folder to cmd as the value of flag. A borrowed user gets it as an open descriptor, which
// works below a folder that only root may enter.
func (a account) handOver(cmd *exec.Cmd, flag string, file *os.File) error {
	path := file.Name()
	if a.borrowed() {
		if err := file.Chown(int(a.credential.Uid), int(a.credential.Gid)); err != nil {
			return err
		}
		const firstExtraFile = 3
		path = fmt.Sprintf("/proc/self/fd/%d", firstExtraFile+len(cmd.ExtraFiles))
		cmd.ExtraFiles = append(cmd.ExtraFiles, file)
	}
	cmd.Args = append(cmd.Args, flag, path)
	return nil
}
