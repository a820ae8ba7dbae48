// Command image writes the container image as a file, with no Docker engine and no registry.
package main

import (
	"archive/tar"
	"bytes"
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

const entrypoint = "/chainindexer"

type imageCmd struct {
	Output  string `default:"dist/image.tar" help:"File to write, which docker load, kind load and ctr import all read."`
	Tag     string `default:"localhost/chainindexer:dev" help:"Name of the image."`
	Arch    string `default:"${arch}" help:"Architecture of the cluster's nodes."`
	Version string `default:"dev" env:"VERSION" help:"What chainindexer version prints."`
	Binary  string `type:"existingfile" help:"A static Linux binary to pack, instead of compiling one."`
}

func main() {
	var cmd imageCmd
	cli := kong.Parse(&cmd, kong.Vars{"arch": runtime.GOARCH})
	cli.FatalIfErrorf(cmd.run(context.Background()))
}

func (c imageCmd) run(ctx context.Context) error {
	tag, err := name.NewTag(c.Tag)
	if err != nil {
		return err
	}
	binary, err := c.binary(ctx)
	if err != nil {
		return fmt.Errorf("get the binary: %w", err)
	}
	image, err := assemble(binary, c.Arch)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(c.Output), 0o755); err != nil {
		return err
	}
	if err := tarball.WriteToFile(c.Output, tag, image); err != nil {
		return err
	}
	fmt.Printf("wrote %s to %s\n", c.Tag, c.Output)
	return nil
}

func (c imageCmd) binary(ctx context.Context) ([]byte, error) {
	if c.Binary != "" {
		return os.ReadFile(c.Binary)
	}
	folder, err := os.MkdirTemp("", "chainindexer-image")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(folder)
	binary := filepath.Join(folder, "chainindexer")
	build := exec.CommandContext(ctx, "go", "build", "-trimpath", "-ldflags", "-s -w -X main.version="+c.Version,
		"-o", binary, "github.com/chainindexer/chainindexer/cmd/chainindexer")
	build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+c.Arch)
	build.Stdout, build.Stderr = os.Stdout, os.Stderr
	if err := build.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

// assemble makes an image like the Dockerfile's: the binary, CA certificates, and a user that is not root.
func assemble(binary []byte, arch string) (v1.Image, error) {
	var files bytes.Buffer
	archive := tar.NewWriter(&files)
	for _, file := range []struct {
		path    string
		mode    int64
		content []byte
	}{
		{entrypoint, 0o755, binary},
		{"/etc/ssl/certs/ca-certificates.crt", 0o644, certificates()},
	} {
		header := &tar.Header{Name: strings.TrimPrefix(file.path, "/"), Mode: file.mode, Size: int64(len(file.content))}
		if err := archive.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := archive.Write(file.content); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) {
		return io.NopCloser(bytes.NewReader(files.Bytes())), nil
	}, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	image, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config:       v1.Config{Entrypoint: []string{entrypoint}, User: "65532:65532"},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

// certificates are Mozilla's, not this machine's, so that the image is the same wherever it is built.
func certificates() []byte {
	var text []byte
	for root := range bundle.Roots() {
		if root.Constraint == nil { // PEM cannot say that a root is trusted only up to a date
			text = append(text, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return text
}
