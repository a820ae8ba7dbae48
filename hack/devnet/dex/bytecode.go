package dex

import (
	"archive/tar"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// sources says in which file of which npm package each contract's bytecode is.
var sources = map[string]map[string]string{
	"@uniswap/v3-core@1.0.1": {
		"UniswapV3Factory": "artifacts/contracts/UniswapV3Factory.sol/UniswapV3Factory.json",
		"UniswapV3Pool":    "artifacts/contracts/UniswapV3Pool.sol/UniswapV3Pool.json",
	},
	"@uniswap/v3-periphery@1.4.4": {
		"UniswapV3Positions": "artifacts/contracts/NonfungiblePositionManager.sol/NonfungiblePositionManager.json",
		"UniswapV3Router":    "artifacts/contracts/SwapRouter.sol/SwapRouter.json",
	},
	"@pancakeswap/v3-core@1.0.2": {
		"PancakeV3Factory": "artifacts/contracts/PancakeV3Factory.sol/PancakeV3Factory.json",
		"PancakeV3Pool":    "artifacts/contracts/PancakeV3Pool.sol/PancakeV3Pool.json",
	},
	"@pancakeswap/v3-periphery@1.0.2": { // the last version with bytecode
		"PancakeV3Positions": "artifacts/contracts/NonfungiblePositionManager.sol/NonfungiblePositionManager.json",
		"PancakeV3Router":    "artifacts/contracts/SwapRouter.sol/SwapRouter.json",
	},
	"@uniswap/v4-core@1.0.2": {
		"PoolManager":             "out/PoolManager.sol/PoolManager.json",
		"PoolSwapTest":            "out/PoolSwapTest.sol/PoolSwapTest.json",
		"PoolDonateTest":          "out/PoolDonateTest.sol/PoolDonateTest.json",
		"PoolModifyLiquidityTest": "out/PoolModifyLiquidityTest.sol/PoolModifyLiquidityTest.json",
		"MockERC20":               "out/mocks/MockERC20.sol/MockERC20.json",
	},
	"@uniswap/v4-periphery@1.0.3": {
		"PositionManager": "foundry-out/PositionManager.sol/PositionManager.json",
		"Permit2":         "lib/permit2/test/utils/DeployPermit2.sol", // its deployed code
	},
	"viem@2.58.14": { // Multicall3's author publishes no package
		"Multicall3": "constants/contracts.ts",
	},
}

// bytecodeField finds the code in an artifact of Hardhat or Foundry, in DeployPermit2.sol, and among viem's constants.
var bytecodeField = regexp.MustCompile(`(?:"bytecode":\s*(?:\{\s*"object":\s*)?"0x|bytecode =\s*hex"|multicall3Bytecode =\s*'0x)([0-9a-f]+)`)

// bytecodes gives each contract's code by its name in sources. It runs npm for what the user's cache folder lacks.
var bytecodes = sync.OnceValues(func() (map[string][]byte, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return nil, err
	}
	codes := map[string][]byte{}
	for _, spec := range slices.Sorted(maps.Keys(sources)) {
		dir := filepath.Join(cache, "chainindexer", "bytecode", strings.ReplaceAll(spec, "/", "-"))
		for name := range sources[spec] {
			file := filepath.Join(dir, name)
			if _, err := os.Stat(file); err != nil {
				if err := download(spec, dir); err != nil {
					return nil, fmt.Errorf("get %s: %w", spec, err)
				}
			}
			if codes[name], err = os.ReadFile(file); err != nil {
				return nil, fmt.Errorf("%s lacks %s: %w", spec, name, err)
			}
		}
	}
	return codes, nil
})

// download puts a package's bytecodes in dir. Each appears whole, so several processes may do this at once.
func download(spec, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	scratch, err := os.MkdirTemp(dir, "download")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	var complaint strings.Builder
	pack := exec.Command("npm", "pack", "--ignore-scripts", "--prefer-offline", "--loglevel", "error", spec)
	pack.Dir, pack.Stderr = scratch, &complaint
	tarball, err := pack.Output()
	if err != nil {
		return fmt.Errorf("npm pack: %w\n%s", err, &complaint)
	}
	codes, err := extract(filepath.Join(scratch, strings.TrimSpace(string(tarball))), sources[spec])
	for name, code := range codes {
		file := filepath.Join(scratch, name)
		if err := os.WriteFile(file, code, 0o644); err != nil {
			return err
		}
		if err := os.Rename(file, filepath.Join(dir, name)); err != nil {
			return err
		}
	}
	return err
}

func extract(tarball string, paths map[string]string) (map[string][]byte, error) {
	file, err := os.Open(tarball)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return nil, err
	}
	codes, archive := map[string][]byte{}, tar.NewReader(unzipped)
	for len(codes) < len(paths) {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		for name, path := range paths {
			if entry.Name != "package/"+path {
				continue
			}
			if codes[name], err = bytecodeIn(archive); err != nil {
				return nil, fmt.Errorf("%s: %w", path, err)
			}
		}
	}
	return codes, nil
}

func bytecodeIn(file io.Reader) ([]byte, error) {
	text, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	found := bytecodeField.FindSubmatch(text)
	if found == nil {
		return nil, errors.New("no bytecode")
	}
	return hex.DecodeString(string(found[1]))
}
