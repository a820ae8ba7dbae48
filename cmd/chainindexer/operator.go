package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chainindexer/chainindexer/controllers"
)

type operatorCmd struct {
	Image           string   `required:"" help:"Image of the indexer pods."`
	ImagePullPolicy string   `default:"IfNotPresent" enum:"Always,IfNotPresent,Never" help:"When to pull that image."`
	ImagePullSecret []string `help:"Secret, in each resource's namespace, to pull that image with."`
	Resources       string   `default:"{}" help:"Requests and limits of the indexer pods, as JSON."`
	Namespace       []string `help:"Namespace to operate, which may be repeated. Default: all."`
	Listen          string   `default:"127.0.0.1:8081" help:"Address of /healthz and /readyz."`
	MetricsListen   string   `default:"127.0.0.1:9091" help:"Address of /metrics."`
	LeaderElect     bool     `help:"Wait for a lease before acting, so that several operators can run."`
	AllowLoopback   bool     `help:"Probe endpoints on loopback addresses, for an operator that runs outside the cluster."`
}

func (c *operatorCmd) Run(ctx context.Context) error {
	ctrl.SetLogger(logr.FromSlogHandler(slog.Default().Handler()))
	klog.SetSlogLogger(slog.Default())

	pod := controllers.PodOptions{Image: c.Image, ImagePullPolicy: corev1.PullPolicy(c.ImagePullPolicy), ImagePullSecrets: c.ImagePullSecret}
	if err := json.Unmarshal([]byte(c.Resources), &pod.Resources); err != nil {
		return fmt.Errorf("--resources: %w", err)
	}
	config, err := ctrl.GetConfig()
	if err != nil {
		return fmt.Errorf("find the cluster (set KUBECONFIG): %w", err)
	}
	return controllers.Run(ctx, config, controllers.Options{
		Pod:            pod,
		Namespaces:     c.Namespace,
		HealthAddress:  c.Listen,
		MetricsAddress: c.MetricsListen,
		LeaderElection: c.LeaderElect,
		AllowLoopback:  c.AllowLoopback,
	})
}
