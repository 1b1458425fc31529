// Package greeter keeps a ConfigMap for each Greeting of one namespace. operator.mjs is the same in JavaScript.
package greeter

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

// NewGreeting returns an empty Greeting. It is unstructured, so that the example needs no generated code.
func NewGreeting() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "Greeting"}}
}

// Run reconciles the Greetings of the namespace until ctx ends.
func Run(ctx context.Context, config *rest.Config, namespace string) error {
	// Only Greetings are cached, since a cache of ConfigMaps would need list and watch on them.
	cached := &client.CacheOptions{Unstructured: true, DisableFor: []client.Object{&corev1.ConfigMap{}}}
	manager, err := ctrl.NewManager(config, ctrl.Options{
		Cache:   cache.Options{DefaultNamespaces: map[string]cache.Config{namespace: {}}},
		Client:  client.Options{Cache: cached},
		Metrics: metrics.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	if err := ctrl.NewControllerManagedBy(manager).For(NewGreeting()).Complete(reconciler{manager.GetClient()}); err != nil {
		return err
	}
	return manager.Start(ctx)
}

type reconciler struct{ client.Client }

func (r reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	greeting := NewGreeting()
	if err := r.Get(ctx, request.NamespacedName, greeting); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	name, _, _ := unstructured.NestedString(greeting.Object, "spec", "name")
	configMap := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: request.Namespace, Name: request.Name}}
	_, err := ctrl.CreateOrUpdate(ctx, r.Client, configMap, func() error {
		configMap.Data = map[string]string{"message": "Hello, " + name + "!"}
		return ctrl.SetControllerReference(greeting, configMap, r.Scheme())
	})
	if err != nil {
		return ctrl.Result{}, err
	}
	status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d}}`, greeting.GetGeneration())
	return ctrl.Result{}, r.Status().Patch(ctx, greeting, client.RawPatch(types.MergePatchType, status))
}
