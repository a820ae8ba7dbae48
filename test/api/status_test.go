package api_test

import (
	"net/url"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/test/harness"
	"github.com/chainindexer/chainindexer/test/must"
)

func TestTheStatusKeepsItsMessagesForThoseWithTheToken(t *testing.T) {
	const secret, user = "correct-horse-battery-staple", "treasury_writer"
	w := newWorld(t)
	w.edit(withToken(secret))
	database := must.Get(url.Parse(w.URL))
	database.User = url.UserPassword(user, "wrong")
	w.URL = database.String()
	w.Start("--supervised")
	assert.Equal(t, "(shown only with the API's token)", w.AwaitCondition(v1alpha1.ConditionDatabaseReady, "DatabaseError").Message)
	assert.NotContains(t, string(w.get("/v1/status").body), user)

	for token, shown := range map[string]string{secret: user, "wrong": "only with the API's token"} {
		command := harness.Command(t, "status", "--address", w.Address("listen"))
		command.Env = append(command.Env, "CHAININDEXER_TOKEN="+token)
		out, err := command.CombinedOutput()
		require.NoError(t, err, "%s", out)
		assert.Contains(t, string(out), shown)
	}
}
