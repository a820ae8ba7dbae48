package controllers

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

const maxReportBytes = 1 << 20

// askPods looks for the writer among the pods, ready or not: one that cannot reach its database has something to say.
func askPods(cached client.Reader, dial dialFunc) askFunc {
	httpClient := &http.Client{
		Timeout:       3 * time.Second,
		Transport:     &http.Transport{DialContext: dial, IdleConnTimeout: 2 * pollWhileRunning},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	return func(ctx context.Context, key client.ObjectKey, asked revision) report {
		var list corev1.PodList
		if err := cached.List(ctx, &list, client.InNamespace(key.Namespace), client.MatchingLabels(labelsOf(key.Name, indexerComponent))); err != nil {
			return report{silence: "cannot list the pods: " + err.Error()}
		}
		pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
			return pod.Annotations[revisionAnnotation] != asked.digest || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed
		})
		slices.SortFunc(pods, func(a, b corev1.Pod) int { return strings.Compare(a.Name, b.Name) })
		best := report{silence: "waiting for the pod to be created"}
		for _, pod := range pods {
			now := report{silence: fmt.Sprintf("pod %s %s", pod.Name, whySilent(&pod))}
			if status, err := fetchStatus(ctx, httpClient, &pod, asked.token); err == nil {
				now = report{status: status}
			}
			if now.role() == writer {
				return now
			}
			if now.role() >= best.role() {
				best = now
			}
		}
		return best
	}
}

func fetchStatus(ctx context.Context, httpClient *http.Client, pod *corev1.Pod, token string) (*v1alpha1.ChainIndexerStatus, error) {
	address, err := httpAddress(pod)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/v1/status", nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, errors.New(response.Status)
	}
	var status v1alpha1.ChainIndexerStatus
	return &status, json.NewDecoder(io.LimitReader(response.Body, maxReportBytes)).Decode(&status)
}

func httpAddress(pod *corev1.Pod) (string, error) {
	for _, container := range pod.Spec.Containers {
		for _, port := range container.Ports {
			if container.Name == containerName && port.Name == httpPortName && pod.Status.PodIP != "" {
				return net.JoinHostPort(pod.Status.PodIP, strconv.Itoa(int(port.ContainerPort))), nil
			}
		}
	}
	return "", errors.New("the pod has no address")
}

// whySilent completes a sentence that starts with the pod's name.
func whySilent(pod *corev1.Pod) string {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == corev1.PodScheduled && condition.Status == corev1.ConditionFalse {
			return "cannot be scheduled: " + condition.Message
		}
	}
	for _, container := range pod.Status.ContainerStatuses {
		if container.Name != containerName {
			continue
		}
		switch ended, waiting := container.LastTerminationState.Terminated, container.State.Waiting; {
		case container.Ready:
			return "is ready, but the operator gets no status from its port 8080; does a NetworkPolicy block it?"
		case ended != nil:
			lines := strings.Split(strings.TrimSpace(ended.Message), "\n")
			return strings.TrimSpace(fmt.Sprintf("exited with code %d (%s) %s", ended.ExitCode, ended.Reason, lines[len(lines)-1]))
		case waiting != nil && waiting.Message != "":
			return fmt.Sprintf("cannot start: %s: %s", waiting.Reason, waiting.Message)
		}
	}
	return "is starting"
}
