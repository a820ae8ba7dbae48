package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/chainindexer/chainindexer/indexer/decode"
	"github.com/chainindexer/chainindexer/manifest"
	"github.com/chainindexer/chainindexer/manifest/scaffold"
)

type initCmd struct {
	RPC      string   `name:"rpc" required:"" placeholder:"URL" help:"The endpoint's HTTP URL. It goes into a Secret beside the resource."`
	Address  string   `required:"" placeholder:"0x..." help:"The contract. For a proxy, its own address."`
	ABI      string   `name:"abi" required:"" xor:"abi" placeholder:"FILE" help:"A JSON ABI, or an artifact that holds one. For a proxy, its implementation's."`
	Standard string   `required:"" xor:"abi" placeholder:"NAME" help:"A built-in ABI, such as erc20 or erc721."`
	Event    []string `required:"" xor:"abi" sep:"none" placeholder:"'SIGNATURE'" help:"An event as Solidity declares it. Repeat it for more."`
	Name     string   `default:"contract" help:"Names the resource, its schema and its views."`
	Output   string   `short:"o" default:"-" placeholder:"FILE" help:"A new file to write. Default: standard output."`
	endpointFlags
}

func (c *initCmd) Run(ctx context.Context) error {
	if _, err := os.Lstat(c.Output); err == nil && c.Output != "-" {
		return fmt.Errorf("%s exists, and init overwrites nothing: choose another file with -o", c.Output)
	}
	abi, err := c.abi()
	if err != nil {
		return err
	}
	client, err := c.client(strings.TrimSpace(c.RPC))
	if err != nil {
		return err
	}
	defer client.Close()
	text, notes, err := scaffold.Manifest(ctx, client, scaffold.Request{
		Name: c.Name, Address: c.Address, ABI: abi,
		URL: strings.TrimSpace(c.RPC), Headers: c.Header, MaxRequestsPerSecond: c.MaxRequestsPerSecond,
	})
	if err != nil {
		return err
	}
	for _, note := range notes {
		fmt.Fprintln(os.Stderr, note)
	}
	return c.write(text)
}

func (c *initCmd) abi() (decode.Source, error) {
	if c.ABI == "" {
		return decode.Source{Standard: c.Standard, Signatures: c.Event}, nil
	}
	content, err := manifest.ReadFile(c.ABI)
	if err != nil {
		return decode.Source{}, fmt.Errorf("--abi: %w", err)
	}
	if len(content) == 0 {
		return decode.Source{}, fmt.Errorf("--abi: %s is empty", c.ABI)
	}
	text, _, err := transform.String(unicode.BOMOverride(transform.Nop), string(content))
	return decode.Source{JSON: text}, err
}

func (c *initCmd) write(text string) error {
	if c.Output == "-" {
		_, err := fmt.Print(text)
		return err
	}
	file, err := os.OpenFile(c.Output, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(c.Output))
	}
	fmt.Fprintf(os.Stderr, "Start it with: chainindexer run -f %s\n", c.Output)
	return nil
}
