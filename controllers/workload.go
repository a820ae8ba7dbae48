package controllers

import (
	"crypto/sha256"
	"fmt"
	"math"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	batchv1ac "k8s.io/client-go/applyconfigurations/batch/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	policyv1ac "k8s.io/client-go/applyconfigurations/policy/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
)

const managedByLabel = "app.kubernetes.io/managed-by"

// The components that a resource's objects are labelled as.
const (
	indexerComponent = "indexer"
	workerComponent  = "worker"
	configComponent  = "config"
	tokenComponent   = "api"
)

// keepFinishedJob, in seconds, is also how soon workers start again if history is missing after they have ended.
const keepFinishedJob = 600

// workloadName names the Deployment, the Service, the PodDisruptionBudget and the Secret of passes.
func workloadName(ci *v1alpha1.ChainIndexer) string { return childName(ci, "indexer") }

func jobName(ci *v1alpha1.ChainIndexer) string { return childName(ci, "backfill") }

// childName is fit for a Service, which takes no dot, no leading digit and at most 63 characters.
func childName(ci *v1alpha1.ChainIndexer, suffix string) string {
	if name := ci.Name + "-" + suffix; len(validation.IsDNS1035Label(name)) == 0 {
		return name
	}
	return fmt.Sprintf("c-%.40s-%.4x-%s", strings.ReplaceAll(ci.Name, ".", "-"), sha256.Sum256([]byte(ci.Name)), suffix)
}

func labelsOf(name, component string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/name":      "chainindexer",
		"app.kubernetes.io/component": component,
		"app.kubernetes.io/instance":  name,
		managedByLabel:                operatorName,
	}
}

func selectorOf(ci *v1alpha1.ChainIndexer, component string) *metav1ac.LabelSelectorApplyConfiguration {
	return metav1ac.LabelSelector().WithMatchLabels(labelsOf(ci.Name, component))
}

func ownedBy(ci *v1alpha1.ChainIndexer) *metav1ac.OwnerReferenceApplyConfiguration {
	return metav1ac.OwnerReference().
		WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind(v1alpha1.Kind).
		WithName(ci.Name).WithUID(ci.UID).WithController(true)
}

func buildSecret(ci *v1alpha1.ChainIndexer, name, component string, data map[string][]byte) *corev1ac.SecretApplyConfiguration {
	return corev1ac.Secret(name, ci.Namespace).
		WithLabels(labelsOf(ci.Name, component)).
		WithOwnerReferences(ownedBy(ci)).
		WithData(data)
}

func buildDeployment(ci *v1alpha1.ChainIndexer, pod *podTemplate) *appsv1ac.DeploymentApplyConfiguration {
	// An old pod stops only once a new one has opened the database. A lease there lets one write at a time.
	overlap := appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromInt32(1))
	return appsv1ac.Deployment(workloadName(ci), ci.Namespace).
		WithLabels(labelsOf(ci.Name, indexerComponent)).
		WithOwnerReferences(ownedBy(ci)).
		WithSpec(appsv1ac.DeploymentSpec().
			WithReplicas(ci.Spec.Replicas).
			WithRevisionHistoryLimit(0). // an old revision's Secret is gone
			WithSelector(selectorOf(ci, indexerComponent)).
			WithStrategy(appsv1ac.DeploymentStrategy().WithType(appsv1.RollingUpdateDeploymentStrategyType).WithRollingUpdate(overlap)).
			WithTemplate(pod))
}

// rolledOut reports whether no pod of an earlier revision is left, or due: one that has been evicted is in no count but
// that of the unavailable until it is replaced.
func rolledOut(deployment *appsv1.Deployment) bool {
	status := deployment.Status
	return status.ObservedGeneration == deployment.Generation && status.Replicas == status.UpdatedReplicas && status.UnavailableReplicas == 0
}

func buildService(ci *v1alpha1.ChainIndexer) *corev1ac.ServiceApplyConfiguration {
	port := func(name string, number int32) *corev1ac.ServicePortApplyConfiguration {
		return corev1ac.ServicePort().WithName(name).WithPort(number).WithTargetPort(intstr.FromString(name)).WithProtocol(corev1.ProtocolTCP)
	}
	return corev1ac.Service(workloadName(ci), ci.Namespace).
		WithLabels(labelsOf(ci.Name, indexerComponent)).
		WithOwnerReferences(ownedBy(ci)).
		WithSpec(corev1ac.ServiceSpec().
			WithType(corev1.ServiceTypeClusterIP).
			WithSelector(labelsOf(ci.Name, indexerComponent)).
			WithPorts(port(httpPortName, httpPort), port(metricsPortName, metricsPort)))
}

func buildDisruptionBudget(ci *v1alpha1.ChainIndexer) *policyv1ac.PodDisruptionBudgetApplyConfiguration {
	return policyv1ac.PodDisruptionBudget(workloadName(ci), ci.Namespace).
		WithLabels(labelsOf(ci.Name, indexerComponent)).
		WithOwnerReferences(ownedBy(ci)).
		WithSpec(policyv1ac.PodDisruptionBudgetSpec().
			WithSelector(selectorOf(ci, indexerComponent)).
			WithMaxUnavailable(intstr.FromInt32(1)).
			WithUnhealthyPodEvictionPolicy(policyv1.AlwaysAllow)) // or a database's outage would block a drain
}

// buildJob sets no completions: the workers share one queue, and the first to exit 0 has seen it empty.
func buildJob(ci *v1alpha1.ChainIndexer, pod *podTemplate) *batchv1ac.JobApplyConfiguration {
	return batchv1ac.Job(jobName(ci), ci.Namespace).
		WithLabels(labelsOf(ci.Name, workerComponent)).
		WithOwnerReferences(ownedBy(ci)).
		WithSpec(batchv1ac.JobSpec().
			WithParallelism(ci.Spec.Backfill.Workers).
			WithBackoffLimit(math.MaxInt32). // a worker may die any number of times
			WithTTLSecondsAfterFinished(keepFinishedJob).
			WithTemplate(pod))
}
