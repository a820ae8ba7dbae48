package plan

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

func TestTheSamplesNeedNameNoPositionManager(t *testing.T) {
	files, _ := filepath.Glob("../../config/samples/pools/*.yaml")
	require.NotEmpty(t, files)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var ci v1alpha1.ChainIndexer
		require.NoError(t, yaml.Unmarshal(text, &ci))
		require.NotNil(t, ci.Spec.Signals, file)
		p, err := New(&ci.Spec)
		require.NoError(t, err, file)
		for _, d := range p.Pools.Dexes {
			unknown := ci.Spec.ChainID == 4663 && d.Protocol == v1alpha1.PancakeSwapV3
			require.Equal(t, unknown, p.Managers(d) == nil, "%s in %s", d.Name, file)
		}
	}
}
