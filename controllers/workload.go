package controllers

import (
	"maps"
	"path"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	appsv1ac "k8s.io/client-go/applyconfigurations/apps/v1"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"

	"github.com/chainindexer/chainindexer/api/v1alpha1"
	"github.com/chainindexer/chainindexer/manifest"
)

const (
	managedByLabel   = "app.kubernetes.io/managed-by"
	digestAnnotation = "chainindexer.dev/config-digest"
	configFolder     = "/etc/chainindexer"
	httpPortName     = "http"
	containerName    = "indexer"
)

// PodOptions are the settings that all indexer pods share.
type PodOptions struct {
	Image            string
	ImagePullPolicy  corev1.PullPolicy
	ImagePullSecrets []string
	Resources        corev1.ResourceRequirements
}

// workloadName names both the Deployment and the Secret.
func workloadName(ci *v1alpha1.ChainIndexer) string {
	return ci.Name + "-indexer"
}

func workloadLabels(name string) map[string]string {
	return map[string]string{
		"app.kubernetes.io/name":      "chainindexer",
		"app.kubernetes.io/component": "indexer",
		"app.kubernetes.io/instance":  name,
		managedByLabel:                operatorName,
	}
}

func ownedBy(ci *v1alpha1.ChainIndexer) *metav1ac.OwnerReferenceApplyConfiguration {
	return metav1ac.OwnerReference().
		WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind(v1alpha1.Kind).
		WithName(ci.Name).WithUID(ci.UID).WithController(true)
}

func buildSecret(ci *v1alpha1.ChainIndexer, h *handover) *corev1ac.SecretApplyConfiguration {
	return corev1ac.Secret(workloadName(ci), ci.Namespace).
		WithLabels(workloadLabels(ci.Name)).
		WithOwnerReferences(ownedBy(ci)).
		WithData(map[string][]byte{manifestKey: h.manifest, passesKey: h.passes})
}

func buildDeployment(ci *v1alpha1.ChainIndexer, h *handover, secret types.UID, options PodOptions) *appsv1ac.DeploymentApplyConfiguration {
	labels := workloadLabels(ci.Name)
	// The pods may overlap: a lease in the database lets one write at a time.
	overlap := appsv1ac.RollingUpdateDeployment().WithMaxUnavailable(intstr.FromInt32(0)).WithMaxSurge(intstr.FromInt32(1))
	return appsv1ac.Deployment(workloadName(ci), ci.Namespace).
		WithLabels(labels).
		WithOwnerReferences(ownedBy(ci)).
		WithSpec(appsv1ac.DeploymentSpec().
			WithReplicas(1).
			WithRevisionHistoryLimit(2).
			WithSelector(metav1ac.LabelSelector().WithMatchLabels(labels)).
			WithStrategy(appsv1ac.DeploymentStrategy().WithType(appsv1.RollingUpdateDeploymentStrategyType).WithRollingUpdate(overlap)).
			WithTemplate(corev1ac.PodTemplateSpec().
				WithLabels(labels).
				WithAnnotations(map[string]string{digestAnnotation: h.digest(secret)}).
				WithSpec(buildPod(ci, h, options))))
}

func digestOf(deployment *appsv1.Deployment) string {
	return deployment.Spec.Template.Annotations[digestAnnotation]
}

func buildPod(ci *v1alpha1.ChainIndexer, h *handover, options PodOptions) *corev1ac.PodSpecApplyConfiguration {
	pod := corev1ac.PodSpec().
		WithAutomountServiceAccountToken(false).
		WithEnableServiceLinks(false).
		WithSecurityContext(corev1ac.PodSecurityContext().
			WithRunAsNonRoot(true).
			WithSeccompProfile(corev1ac.SeccompProfile().WithType(corev1.SeccompProfileTypeRuntimeDefault))).
		WithContainers(buildContainer(options)).
		WithVolumes(corev1ac.Volume().WithName("config").WithProjected(buildConfigVolume(ci, h)))
	for _, name := range options.ImagePullSecrets {
		pod.WithImagePullSecrets(corev1ac.LocalObjectReference().WithName(name))
	}
	return pod
}

func buildContainer(options PodOptions) *corev1ac.ContainerApplyConfiguration {
	check := func(path string) *corev1ac.ProbeApplyConfiguration {
		return corev1ac.Probe().WithTimeoutSeconds(5).
			WithHTTPGet(corev1ac.HTTPGetAction().WithPath(path).WithPort(intstr.FromString(httpPortName)))
	}
	resources := options.Resources.DeepCopy() // an apply decodes the server's answer into these maps
	container := corev1ac.Container().
		WithName(containerName).
		WithImage(options.Image).
		WithImagePullPolicy(options.ImagePullPolicy).
		WithArgs("run", "--supervised", "-f", configFolder, "--listen", ":8080", "--metrics-listen", ":9090").
		WithPorts(
			corev1ac.ContainerPort().WithName(httpPortName).WithContainerPort(8080).WithProtocol(corev1.ProtocolTCP),
			corev1ac.ContainerPort().WithName("metrics").WithContainerPort(9090).WithProtocol(corev1.ProtocolTCP)).
		WithLivenessProbe(check("/healthz").WithPeriodSeconds(10).WithFailureThreshold(6)).
		WithReadinessProbe(check("/readyz").WithPeriodSeconds(2)).
		WithResources(corev1ac.ResourceRequirements().WithRequests(resources.Requests).WithLimits(resources.Limits)).
		WithVolumeMounts(corev1ac.VolumeMount().WithName("config").WithMountPath(configFolder).WithReadOnly(true)).
		WithTerminationMessagePolicy(corev1.TerminationMessageFallbackToLogsOnError).
		WithSecurityContext(corev1ac.SecurityContext().
			WithAllowPrivilegeEscalation(false).
			WithReadOnlyRootFilesystem(true).
			WithCapabilities(corev1ac.Capabilities().WithDrop("ALL")))
	if limit := resources.Limits.Memory().Value(); limit > 0 {
		// The collector works harder from here on, before the kernel would kill the pod.
		container.WithEnv(corev1ac.EnvVar().WithName("GOMEMLIMIT").WithValue(strconv.FormatInt(limit/10*9, 10)))
	}
	return container
}

// buildConfigVolume lays out a folder as manifest.Load reads it.
func buildConfigVolume(ci *v1alpha1.ChainIndexer, h *handover) *corev1ac.ProjectedVolumeSourceApplyConfiguration {
	volume := corev1ac.ProjectedVolumeSource().WithSources(corev1ac.VolumeProjection().WithSecret(
		corev1ac.SecretProjection().WithName(workloadName(ci)).WithItems(corev1ac.KeyToPath().WithKey(manifestKey).WithPath(manifestKey))))
	for _, name := range slices.Sorted(maps.Keys(h.configMaps)) {
		configMap := corev1ac.ConfigMapProjection().WithName(name)
		for _, key := range slices.Sorted(maps.Keys(h.configMaps[name])) {
			configMap.WithItems(corev1ac.KeyToPath().WithKey(key).WithPath(path.Join(manifest.ConfigMapFolder, name, key)))
		}
		volume.WithSources(corev1ac.VolumeProjection().WithConfigMap(configMap))
	}
	return volume
}
