//go:build e2e

package e2e

import (
	"bufio"
	"io"
	"net/http"
	"os/exec"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func generatedToken(t *testing.T, name string) string {
	return kubectl(t, "get", "secret", name+"-api", "--output", "go-template={{.data.token | base64decode}}")
}

// callAPI goes through a forwarded port, since the API server's proxy drops the header Authorization.
func callAPI(t *testing.T, name, path, token string) (code int, body string) {
	forwarder := exec.Command("kubectl", "--namespace", namespace, "port-forward", "--address", "127.0.0.1", "service/"+name+"-indexer", ":8080")
	output, err := forwarder.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, forwarder.Start())
	defer func() {
		_ = forwarder.Process.Kill()
		_ = forwarder.Wait()
	}()
	line, err := bufio.NewReader(output).ReadString('\n')
	require.NoError(t, err)

	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+regexp.MustCompile(`127\.0\.0\.1:\d+`).FindString(line)+path, nil)
	require.NoError(t, err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return response.StatusCode, string(text)
}
