package controllers

import (
	"encoding/base64"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

func TestNoPodIsWithoutAToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.start()
	secret := owned[corev1.Secret](w, "chain-api")
	generated := string(secret.Data["token"])
	assert.GreaterOrEqual(t, len(generated), 26)
	assert.True(t, metav1.IsControlledBy(secret, w.ci))
	assert.Equal(t, generated, w.mounted().Spec.API.Token)
	assert.NotContains(t, w.deployment().String(), generated)
	assert.Equal(t, corev1.ServiceTypeClusterIP, owned[corev1.Service](w, workloadName(w.ci)).Spec.Type)

	t.Log("an edit, and the clearing away of old configurations, keep it")
	old := w.configSecret()
	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Confirmations = new(int32(3)) })
	w.awaitRollout(2)
	w.settle(1)
	w.until(func() bool { return owned[corev1.Secret](w, old) == nil })
	assert.Equal(t, generated, w.mounted().Spec.API.Token)
	assert.Equal(t, secret.ResourceVersion, owned[corev1.Secret](w, secret.Name).ResourceVersion)

	t.Log("deleting its Secret rotates it")
	require.NoError(t, admin.Delete(t.Context(), secret))
	w.awaitRollout(3)
	assert.NotContains(t, []string{"", generated}, w.mounted().Spec.API.Token)

	t.Log("an empty one never reaches a pod")
	w.setSecret("own", " \n")
	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.API.TokenFrom = fromSecret("own") })
	w.awaitNotReady(reasonInvalidSpec, `spec.api.tokenFrom: key "url" of Secret "own": the value is empty`)
	assert.EqualValues(t, 3, w.deployment().Generation)
	w.setSecret("own", password+"\n")
	w.awaitRollout(4)
	assert.Equal(t, password, w.mounted().Spec.API.Token)
	w.assertNoSecrets(w.deployment())
}

func TestSomeoneElsesSecretIsNotTakenAsTheToken(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	w.setSecret("chain-api", "theirs")
	w.create()
	w.awaitNotReady(reasonReconcileFailed, `Secret "chain-api" exists and is not the operator's`)
	assert.Nil(t, w.deployment())
	assert.NotContains(t, owned[corev1.Secret](w, "chain-api").Data, "token")
}

func TestSinksReachThePodAndTheStatus(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.addEndpoint("honest")
	key := []byte(strings.Repeat(password, 3))
	w.setSecret("hook", "https://hook.example/"+password)
	w.setSecret("signing", "whsec_"+base64.StdEncoding.EncodeToString(key))
	w.ci.Spec.Sinks = []v1alpha1.Sink{{Name: "hook", Webhook: &v1alpha1.WebhookSink{SinkURL: v1alpha1.SinkURL{URLFrom: fromSecret("hook")}, SecretFrom: fromSecret("signing")}}}
	answer := w.start()
	assert.Equal(t, [][]byte{key}, w.mounted().Spec.Sinks[0].Webhook.Keys)
	awaitSink := func(want v1alpha1.SinkStatus) {
		w.await(func(t assert.TestingT, s v1alpha1.ChainIndexerStatus) {
			assert.Equal(t, []v1alpha1.SinkStatus{want}, s.Sinks)
		})
	}

	dead := healthy()
	dead.Sinks = []v1alpha1.SinkStatus{{Name: "hook", Reason: "Unreachable", Message: "connection refused", Block: 150, Delivered: 7}}
	answer(dead)
	awaitSink(dead.Sinks[0])
	w.awaitEvent(corev1.EventTypeWarning, "SinkUnreachable")
	w.awaitCondition(v1alpha1.ConditionReady, metav1.ConditionTrue, "Indexing", "")

	w.setSecret("hook", "https://moved.example/"+password)
	w.awaitRollout(2)
	assert.Equal(t, "https://moved.example/"+password, w.mounted().Spec.Sinks[0].Webhook.URL)
	w.assertNoSecrets(w.deployment())
	awaitSink(v1alpha1.SinkStatus{Name: "hook", Reason: reasonWaitingForPod, Block: 150, Delivered: 7})

	w.edit(func(s *v1alpha1.ChainIndexerSpec) { s.Sinks[0].Events = []string{"token/Swap"} })
	w.awaitNotReady(reasonInvalidSpec, `sink hook: there is no contract or event "token/Swap"`)
	assert.EqualValues(t, 2, w.deployment().Generation)
}

func TestAPIServerAndLoadAgreeOnSinks(t *testing.T) {
	t.Parallel()
	const ref, kafka = "{secretKeyRef: {name: a, key: b}}", "kafka: {brokers: ['a:9092', '[::1]:9092'], topic: t}"
	for fields, refusal := range map[string]string{
		kafka: "",
		kafka + ", from: 12, level: finalized, order: commit, timeout: 1m, tls: {}, events: [token]": "",
		"from: start, nats: {url: 'nats://a, nats://b', subject: a.b}":                               "",
		"rabbitmq: {url: 'amqp://a', routingKey: queue}":                                             "",

		"level: latest": "set exactly one of webhook, kafka, rabbitmq and nats",
		kafka + ", nats: {url: 'nats://a', subject: a}": "set exactly one of webhook, kafka, rabbitmq and nats",
		kafka + ", from: earliest":                      "must be latest, start, or a block number",
		kafka + ", from: -1":                            "must be latest, start, or a block number",
		kafka + ", level: safe":                         "spec.sinks[0].level",
		kafka + ", timeout: 0s":                         "1s or more",
		kafka + ", tls: {certFrom: " + ref + "}":        "set certFrom and keyFrom together",
		"kafka: {brokers: [a], topic: t}":               "spec.sinks[0].kafka.brokers[0]",
		"kafka: {brokers: ['a:1'], topic: t, sasl: {mechanism: PLAIN, passwordFrom: " + ref + "}}": "set exactly one of username and usernameFrom",
		"webhook: {url: 'https://a'}":           "spec.sinks[0].webhook.secretFrom",
		"webhook: {secretFrom: " + ref + "}":    "set exactly one of url and urlFrom",
		"rabbitmq: {url: 'amqp://a'}":           "set exchange, or routingKey",
		"nats: {url: 'nats://a', subject: a.>}": "spec.sinks[0].nats.subject",
	} {
		text := valid + "  sinks: [{name: s, " + fields + "}]"
		stored, serverErr := dryRun(t, text)
		loaded, loadErr := manifest.Load([]string{"-"}, strings.NewReader(text))
		if refusal != "" {
			assert.ErrorContains(t, serverErr, refusal, fields)
			assert.ErrorContains(t, loadErr, refusal, fields)
		} else if assert.NoError(t, serverErr, fields) && assert.NoError(t, loadErr, fields) {
			assert.Equal(t, stored.Spec, loaded.Spec)
		}
	}
}
