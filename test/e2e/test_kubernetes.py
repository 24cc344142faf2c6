"""The samples for Kubernetes fit their schemas, and their pods train."""

import re
from pathlib import Path

import kubernetes_validate
import numpy as np
import pytest
import tiny
from cluster import TRAIN, assert_close, assert_trained_like_one_process, wait_until
from kubelet import documents, pods_of_indexed_job, pods_of_tfjob
from network import ADDRESSES
from shell import load, weft

with_each_manifest = pytest.mark.parametrize("find_pods", [pods_of_indexed_job, pods_of_tfjob])
OLDEST, NEWEST = "1.33", "1.37"


def check_schema(document):
    for version in (OLDEST, NEWEST):
        assert kubernetes_validate.validate(document, version, strict=True) == version


@pytest.mark.parametrize("name", ["indexed-job.yaml", "volume.yaml"])
def test_a_manifest_fits_the_schemas_of_kubernetes(name):
    for document in documents(name).values():
        check_schema(document)
        document["spec"]["misspelt"] = 1
        with pytest.raises(kubernetes_validate.ValidationError, match="misspelt"):
            check_schema(document)


def check_model(value, kind):
    """Kubeflow publishes its schema as classes, which hold Kubernetes's own types."""
    from kubeflow.training import models

    if kind in ("V1ObjectMeta", "V1PodTemplateSpec"):
        field = "metadata" if kind == "V1ObjectMeta" else "template"
        check_schema({"apiVersion": "v1", "kind": "PodTemplate", field: value})
    elif entry := re.fullmatch(r"dict\(str, (\w+)\)", kind):
        for each in value.values():
            check_model(each, entry[1])
    elif kind.startswith("Kubeflow"):
        model = getattr(models, kind)
        attributes = {key: attribute for attribute, key in model.attribute_map.items()}
        # This refuses a missing field.
        model(**{attributes[key]: each for key, each in value.items()})
        for key, each in value.items():
            check_model(each, model.openapi_types[attributes[key]])
    else:
        assert type(value).__name__ == kind


def test_the_tfjob_fits_the_schema_of_kubeflow():
    from kubeflow.training.constants import constants

    job = documents("tfjob.yaml")["TFJob"]
    assert job["apiVersion"] == constants.API_VERSION
    check_model(job, "KubeflowOrgV1TFJob")
    job["spec"]["tfReplicaSpecs"]["Worker"]["template"]["spec"]["containers"][0]["misspelt"] = 1
    with pytest.raises(kubernetes_validate.ValidationError, match="misspelt"):
        check_model(job, "KubeflowOrgV1TFJob")


def publish(pods, addresses):
    lines = [f"{address} {pod.name}\n" for pod, address in zip(pods, addresses, strict=False)]
    for number in range(len(pods)):
        Path(f"hosts{number}").write_text("".join(lines))


def prepare(pods):
    """Writes data for three steps an epoch, and what one process makes of it, to alone.npz."""
    random = np.random.default_rng(3)
    x = random.normal(size=(192, *tiny.X.shape[1:])).astype("f4")
    np.savez("data.npz", x=x, y=random.integers(tiny.CLASSES, size=len(x)))
    writes = ("--checkpoint-dir", "--max-restarts", "--log-dir", "--save-weights")
    words = [word for word in pods[0].spec["containers"][0]["args"] if not word.startswith(writes)]
    weft("", *words, "--save-weights", "alone.npz")


def assert_trained(workers):
    for worker in workers:
        worker.ends()
    assert_close(load("trained.npz"), load("alone.npz"))


@with_each_manifest
def test_pods_train_though_their_names_resolve_late(machine, nodes, find_pods):
    pods = find_pods()
    prepare(pods)
    publish(pods, [])
    workers = [pod.start(machine, node) for pod, node in zip(pods, nodes, strict=True)]
    workers[0].wait_until(lambda: b":2222" in nodes[0].run("ss -Hltn"))
    publish(pods, ADDRESSES)
    assert_trained(workers)
    assert list(Path("logs").rglob("events.*"))


@with_each_manifest
def test_the_chiefs_pod_is_replaced_at_another_address(machine, nodes, find_pods):
    pods = find_pods()
    prepare(pods)
    publish(pods, ADDRESSES)
    # On a slow link, the job is far from its end when the pod is lost.
    nodes[0].slow_down()
    workers = [pod.start(machine, node) for pod, node in zip(pods, nodes, strict=True)]
    workers[0].wait_until(lambda: "epoch 2/" in workers[0].stderr)
    workers[0].popen.kill()
    wait_until(lambda: b":2222" not in nodes[0].run("ss -Hltn"))
    # If the address went before they had heard, they would wait out the manifest's deadline.
    for worker in workers[1:]:
        worker.wait_until(lambda worker=worker: "restart 1 of" in worker.stderr)
    assert not Path("trained.npz").exists()

    moved = "10.7.0.99"
    nodes[0].speed_up()
    nodes[0].run(f"ip address del {ADDRESSES[0]}/24 dev eth0; ip address add {moved}/24 dev eth0")
    workers[0] = pods[0].start(machine, nodes[0])
    publish(pods, [moved, *ADDRESSES[1:]])
    assert_trained(workers)
    assert "resuming from step" in workers[0].stderr


def test_a_name_that_still_leads_to_a_deleted_pod(machine, nodes):
    """Packets for its address vanish, so that connecting neither succeeds nor fails."""
    cluster = {"worker": "train-{0..1}.train:2222"}
    nodes[1].run("ip neighbour add 10.7.0.99 lladdr 02:00:00:00:00:99 dev eth0")
    Path("hosts1").write_text("10.7.0.99 train-0.train\n")
    workers = [
        machine.task(node.weft(TRAIN), cluster, "worker", index, WEFT_TOKEN="sesame")
        for index, node in enumerate(nodes[:2])
    ]
    workers[1].wait_until(lambda: b"10.7.0.99" in nodes[1].run("ss -Htn state syn-sent"))
    Path("hosts1").write_text(f"{ADDRESSES[0]} train-0.train\n")
    for worker in workers:
        worker.ends()
    assert_trained_like_one_process()
