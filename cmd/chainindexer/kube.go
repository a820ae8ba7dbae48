package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

// cluster has kubectl's flags, for the commands that make this binary a plugin when it is named kubectl-chainindexer.
type cluster struct {
	Namespace  string `short:"n" help:"The resource's namespace. Default: the context's."`
	Context    string `help:"The kubeconfig's context. Default: the current one."`
	Kubeconfig string `placeholder:"FILE" help:"Default: $KUBECONFIG, or ~/.kube/config."`
}

func (c *cluster) get(ctx context.Context, name string) (client.Client, *v1alpha1.ChainIndexer, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.Kubeconfig
	loader := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{CurrentContext: c.Context})
	config, err := loader.ClientConfig()
	if err != nil {
		return nil, nil, fmt.Errorf("find the cluster (set KUBECONFIG): %w", err)
	}
	namespace, _, err := loader.Namespace()
	if err != nil {
		return nil, nil, err
	}
	scheme := runtime.NewScheme()
	if err := v1alpha1.AddToScheme(scheme); err != nil {
		return nil, nil, err
	}
	api, err := client.New(config, client.Options{Scheme: scheme})
	if err != nil {
		return nil, nil, err
	}
	ci, namespace := &v1alpha1.ChainIndexer{}, cmp.Or(c.Namespace, namespace)
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, ci); err != nil {
		return nil, nil, fmt.Errorf("in namespace %s: %w", namespace, err)
	}
	return api, ci, nil
}

func (c *cluster) printStatus(ctx context.Context, name string) error {
	_, ci, err := c.get(ctx, name)
	if err != nil {
		return err
	}
	if ci.Status.ObservedGeneration != ci.Generation {
		fmt.Fprintln(os.Stderr, "the operator has not yet seen the present spec")
	}
	return printStatus(os.Stdout, &ci.Status)
}

// editor changes a resource, and waits for the operator to see that.
type editor struct {
	Name string `arg:"" help:"The ChainIndexer's name."`
	cluster
	Timeout time.Duration `default:"1m" help:"How long to wait for the operator."`
}

func (e *editor) edit(ctx context.Context, change func(*v1alpha1.ChainIndexer)) error {
	api, ci, err := e.get(ctx, e.Name)
	if err != nil {
		return err
	}
	patch := client.MergeFrom(ci.DeepCopy())
	change(ci)
	if err := api.Patch(ctx, ci, patch); err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, e.Timeout, true, func(ctx context.Context) (bool, error) {
		err := api.Get(ctx, client.ObjectKeyFromObject(ci), ci)
		return ci.Status.ObservedGeneration == ci.Generation && ci.Status.LastHandledReconcileAt == ci.Annotations[v1alpha1.ReconcileAnnotation], err
	})
	if err != nil {
		return fmt.Errorf("the change is stored, but the operator has not answered; is it running, and watching namespace %s? (%w)", ci.Namespace, err)
	}
	if ready := meta.FindStatusCondition(ci.Status.Conditions, v1alpha1.ConditionReady); ready != nil {
		fmt.Printf("%s: %s: %s\n", ci.Name, ready.Reason, ready.Message)
	}
	return nil
}

type suspendCmd struct{ editor }

func (c *suspendCmd) Run(ctx context.Context) error {
	return c.edit(ctx, func(ci *v1alpha1.ChainIndexer) { ci.Spec.Suspend = true })
}

type resumeCmd struct{ editor }

func (c *resumeCmd) Run(ctx context.Context) error {
	return c.edit(ctx, func(ci *v1alpha1.ChainIndexer) { ci.Spec.Suspend = false })
}

type reconcileCmd struct{ editor }

func (c *reconcileCmd) Run(ctx context.Context) error {
	return c.edit(ctx, func(ci *v1alpha1.ChainIndexer) {
		metav1.SetMetaDataAnnotation(&ci.ObjectMeta, v1alpha1.ReconcileAnnotation, time.Now().Format(time.RFC3339Nano))
	})
}
