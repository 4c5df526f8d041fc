"""Ray runs only in its own namespaces: loopback is the whole network, and nothing outlives it."""

import importlib.util
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest
from splits import make_split, pixels_in
from test_labelling import class_names, label, make_clips

from earmark.challenge.run import run_split
from earmark.challenge.split import read_split
from earmark.cluster.actors import Cluster, private_ray, share_out
from earmark.errors import InputError, SetupError

SEALED = ["unshare", "-rnp", "--kill-child", "--mount-proc"]
SEALED += ["sh", "-c", 'ip link set lo up && "$@"', "sh"]


@pytest.fixture
def sealed(tmp_path):
    """Calls a function of this module inside the namespaces, and returns its result."""
    if importlib.util.find_spec("ray") is None:
        pytest.skip("Ray is not installed")
    if not shutil.which("unshare") or subprocess.run([*SEALED, "true"]).returncode:
        pytest.skip("this system cannot make a network namespace with `unshare` and `ip`")

    def call(function, *arguments, under=()):
        exchange = tmp_path / "exchange.pickle"
        exchange.write_bytes(pickle.dumps((function.__name__, arguments)))
        with tempfile.TemporaryDirectory() as scratch:  # short: Ray's socket paths are limited
            variables = {"PYTHONPATH": str(Path(__file__).parents[1]), "RAY_TMPDIR": scratch}
            variables["HOME"] = scratch  # where Ray makes the token that guards its ports
            command = [*SEALED, *under, sys.executable, __file__, exchange]
            subprocess.run(command, env=os.environ | variables, check=True, timeout=600)
        return pickle.loads(exchange.read_bytes())

    return call


def on_two_nodes(split, out, engine):
    """Each node claims one GPU, so a worker that reserves one has a node to itself."""
    with private_ray():
        from ray.cluster_utils import Cluster as Nodes

        nodes = Nodes()
        for _ in range(2):
            nodes.add_node(num_gpus=1, resources={"TPU": 0}, include_dashboard=False)
    return run_split(read_split(split), out, engine, cluster=Cluster(nodes.address, gpus=1))


def on_this_machine(split, out, engine, address=None):
    try:
        return run_split(read_split(split), out, engine, cluster=Cluster(address, workers=1))
    except InputError as error:
        return error


def label_on_workers(clips, engine):
    return label(clips, engine, workers=2)


def test_workers_label_a_dataset_and_go_past_a_bad_file(sealed, tmp_path, engine):
    clips = make_clips(tmp_path / "in", 3)
    (clips / "bad.mp4").write_bytes(b"not a video")
    done = sealed(label_on_workers, clips, replace(engine, kill_at=(20,)))
    assert (done.clips, len(done.failures), len(class_names(clips))) == (3, 1, 3 * 4 * 2)


def test_two_nodes_with_a_worker_killed_give_the_masks_of_one_process(sealed, tmp_path, engine):
    split = make_split(tmp_path / "split", videos=8)
    run_split(read_split(split), tmp_path / "alone", replace(engine, log=tmp_path / "alone.log"))
    engine = replace(engine, staged=True, kill_at=(40,))
    report = sealed(on_two_nodes, split, tmp_path / "run", engine)
    assert (report.answered, report.failures) == (24, {})
    assert pixels_in(tmp_path / "run/masks") == pixels_in(tmp_path / "alone/masks")
    processes = [process for _, process in engine.calls()]
    assert processes[39] not in processes[40:]
    assert len(set(processes)) in (2, 3)  # the replacement may start too late to get work


def test_a_video_that_kills_every_worker_fails_alone(sealed, split, masks, tmp_path, engine):
    report = sealed(
        on_this_machine, split, tmp_path / "run", replace(engine, kill_at=(1, 2, 3, 4, 5))
    )
    assert (report.answered, list(report.failures)) == (3, ["v0/0", "v0/1", "v0/2"])
    assert "3 workers died" in report.failures["v0/0"]
    assert pixels_in(tmp_path / "run/masks/v1") == pixels_in(masks / "v1")


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
def test_local_workers_use_no_address_but_loopback(sealed, split, tmp_path, engine):
    trace = tmp_path / "trace.txt"
    strace = ["strace", "-f", "--seccomp-bpf", "-e", "trace=bind,connect,sendto", "-o", trace]
    assert sealed(on_this_machine, split, tmp_path / "run", engine, under=strace).answered == 6
    calls = trace.read_text()
    addresses = set(re.findall(r'inet_(?:addr\(|pton\(AF_INET6, )"([^"]+)"', calls))
    assert "127.0.0.1" in addresses
    assert addresses <= {"127.0.0.1", "::1", "::ffff:127.0.0.1"}
    assert "htons(53)" not in calls


def test_a_wrong_address_is_refused_at_once(sealed, split, tmp_path, engine):
    error = sealed(on_this_machine, split, tmp_path / "run", engine, "127.0.0.1:6379")
    assert "cannot join the Ray cluster at 127.0.0.1:6379" in str(error)


NODES = [{"CPU": 4}, {"CPU": 32, "GPU": 4}, {"CPU": 12, "GPU": 2}]


@pytest.mark.parametrize(
    ("cluster", "workers_and_cpus"),
    [
        (Cluster(), (3, 4, 0)),
        (Cluster(workers=6), (6, 2, 0)),
        (Cluster(gpus=1), (6, 6, 1)),
        (Cluster(gpus=4), (1, 32, 4)),
        (Cluster(gpus=0.5), (12, 3, 0.5)),
        (Cluster.asked("auto", None, None, "auto"), (6, 6, 1)),
        (Cluster.asked(None, 14, None, "auto"), (14, 2, 0.333)),
        (Cluster.asked(None, 6, None, "openvino"), (6, 2, 0)),
    ],
)
def test_workers_share_the_nodes(cluster, workers_and_cpus):
    assert share_out(NODES, cluster) == workers_and_cpus


@pytest.mark.parametrize("cluster", [Cluster(gpus=8), Cluster(workers=7, gpus=1)])
def test_asking_for_more_gpus_than_exist_fails_at_once(cluster):
    with pytest.raises(SetupError, match="GPU"):
        share_out(NODES, cluster)


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    name, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(globals()[name](*arguments)))
