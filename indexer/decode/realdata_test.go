package decode

import (
	"encoding/json"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/indexer/chain"
	"github.com/chainindexer/chainindexer/test/must"
	"github.com/chainindexer/chainindexer/test/realdata"
)

func realABI(t testing.TB, name string) *ABI {
	return must.Get(Load(Source{JSON: string(realdata.Read(t, "abi/"+name))}))
}

type vector struct {
	ABI, Type     string
	Event         json.RawMessage
	Topics        []chain.Hash
	Data, Encoded hexutil.Bytes
	Value         any
	Expected      list
}

func vectors(t testing.TB, name string) (all []vector) {
	require.NoError(t, json.Unmarshal(realdata.Read(t, "vectors/"+name), &all))
	require.NotEmpty(t, all)
	return all
}

func TestEthersEventVectors(t *testing.T) {
	all, db := vectors(t, "ethers-contract-events.json"), newDatabase(t)
	for _, v := range all {
		e := must.Get(Load(Source{JSON: string(v.Event)})).Events[0]
		require.Equal(t, list{plainRow(e, v.Expected)}, db.roundTrip(t, e, rawLog(v.Data, v.Topics...)), e.Layout)
	}
}

func TestEthersTupleVectors(t *testing.T) {
	all, db := vectors(t, "ethers-abi-tuples.json"), newDatabase(t)
	for _, v := range all {
		e := must.Get(ParseEvent("E(" + v.Type + ")"))
		require.Equal(t, list{plainRow(e, list{v.Value})}, db.roundTrip(t, e, rawLog(v.Encoded, e.Topic0)), v.Type)
	}
}

func TestRealLogs(t *testing.T) {
	all, db := vectors(t, "real-logs.json"), newDatabase(t)
	for _, v := range all {
		var signature string
		require.NoError(t, json.Unmarshal(v.Event, &signature))
		abi, log := realABI(t, v.ABI), rawLog(v.Data, v.Topics...)
		e := must.Get(abi.Select([]string{signature}))[0]
		require.Equal(t, list{plainRow(e, v.Expected)}, db.roundTrip(t, e, log), e.Layout)
		for _, other := range abi.Events {
			_, err := other.AppendFields(nil, log)
			require.Equal(t, other == e, err == nil, "a log of %s offered to %s", e.Layout, other.Layout)
		}
	}
}

func TestEveryEventOfRealABIs(t *testing.T) {
	files, db, r := must.Get(os.ReadDir(filepath.Join(realdata.Dir(t), "abi"))), newDatabase(t), rand.New(rand.NewPCG(3, 3))
	count := 0
	for _, file := range files {
		for _, e := range realABI(t, file.Name()).Events {
			db.requireRoundTrips(t, r, e, 5)
			count++
		}
	}
	require.Equal(t, 100, count)
}

func TestStandardsAgreeWithRealABIs(t *testing.T) {
	for standard, file := range map[string]string{
		"uniswap-v3-pool": "uniswap-v3-pool.json", "uniswap-v4-pool-manager": "uniswap-v4-poolmanager.json",
	} {
		require.Equal(t, realABI(t, file).Events, must.Get(Load(Source{Standard: standard})).Events)
	}
}
