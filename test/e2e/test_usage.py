import os

import pytest
from shell import refuse, weft, weft_json

TRAIN = "train model.keras --data data.npz"


def test_the_version_is_the_one_that_bench_reports():
    (report,) = weft_json("bench mlp --mode infer --seconds 0")
    assert weft("--version").stdout == f"weft {report['version']}\n"
    assert weft("--version", program="weft-run").stdout == f"weft-run {report['version']}\n"


@pytest.mark.parametrize(
    ("line", "culprit"),
    [
        ("", "command"),
        ("fit model.keras", 'no command "fit"'),
        ("new rnn", "rnn"),
        ("new mlp --input 28x", "28x"),
        ("new mlp --input 0x4", "0x4"),
        ("new cnn --input 784", "784"),
        ("new cnn --input 3x28x28", "3x28x28"),
        ("new mlp --classes 1", "--classes"),
        ("new mlp --classes 2147483648", "2147483647"),
        ("new mlp --input 1x1x1x1x1x1x1x1", "at most 7"),
        ("compile model.keras", "-o"),
        ("compile model.keras --emit cobol", "cobol"),
        ("compile model.keras --emit graph --shape 2x7x6x2", "--shape"),
        ("run model.keras --input x.npy", "-o OUT.npz"),
        ("train model.keras", "--data"),
        ("train --data data.npz", "MODEL"),
        (f"{TRAIN} --epoch 2", "--epoch"),
        (f"{TRAIN} --epochs 2 --steps 5", "--steps"),
        (f"{TRAIN} --epochs 1 --epochs 2", "--epochs"),
        (f"{TRAIN} --epochs 1.5", "1.5"),
        (f"{TRAIN} --batch 0", "--batch"),
        (f"{TRAIN} --batch 99999999999999999999", "--batch"),
        (f"{TRAIN} --seed -1", "--seed"),
        (f"{TRAIN} --threads 0", "--threads"),
        (f"{TRAIN} --memory-limit 0", "--memory-limit"),
        (f"{TRAIN} --memory-limit lots", "lots"),
        (f"{TRAIN} --memory-limit nan", "nan"),
        (f"{TRAIN} --precision f8", "f32, tf32, bf16, f16"),
        ("worker --precision bf16", "f32, tf32"),
        (f"{TRAIN} --scale 1/0", "1/0"),
        (f"{TRAIN} --scale 0,5", "0,5"),
        (f"{TRAIN} --offset nan", "nan"),
        (f"{TRAIN} --learning-rate -0.1", "negative"),
        (f"{TRAIN} --loss regret", "regret"),
        (f"{TRAIN} --optimizer adam(gamma=1)", "gamma"),
        (f"{TRAIN} --metric charm", "charm"),
        (f"{TRAIN} --save-weights w.h5", ".npz"),
        (f"{TRAIN} --save model.pkl", ".weftmodel"),
        (f"{TRAIN} --warmup-epochs -1", "negative"),
        (f"{TRAIN} --class-weight 2", "1=4.5"),
        (f"{TRAIN} --class-weight cat=2", "cat"),
        (f"{TRAIN} --class-weight 1=-2", "negative"),
        (f"{TRAIN} --class-weight 1=2,1=3", "twice"),
        (f"{TRAIN} --checkpoint-every 1epoch", "--checkpoint-dir"),
        (f"{TRAIN} --keep 2", "--checkpoint-dir"),
        *(
            (f"{TRAIN} --checkpoint-dir saves --checkpoint-every {period}", "--checkpoint-every")
            for period in ("100", "0steps", "1.5epochs", "0s", "-1s", "steps", "2days")
        ),
        (f"{TRAIN} --checkpoint-dir saves --keep 0", "--keep"),
        (f"{TRAIN} --log-steps 5", "--log-dir"),
        (f"{TRAIN} --log-each-worker", "--log-dir"),
        (f"{TRAIN} --monitor loss", "--plateau"),
        (f"{TRAIN} --restore-best", "--early-stopping"),
        (f"{TRAIN} --early-stopping 0", "--early-stopping"),
        (f"{TRAIN} --plateau 1 --plateau-factor 1", "below 1"),
        ("predict model.keras --data data.npz --output logits", "scores, class"),
        ("predict model.keras --data data.npz --json", "-o"),
        ("bench mlp --mode fast", "fast"),
        ("bench mlp --from data.npz", "requires -o"),
        (f"{TRAIN} --strategy ring", "mirrored, allreduce, ps"),
        (f"{TRAIN} --strategy allreduce --device cpu,cpu", "list of devices"),
        (f"{TRAIN} --collectives tcp", "nccl, mpi, gloo"),
        (f"{TRAIN} --tls-cert a.pem", "--tls-"),
        ("bench mlp --strategy ps", "mirrored, allreduce"),
        ("launch -- devices", "-n"),
        ("launch -n 0 -- devices", "-n"),
        ("launch -n 100000 -- devices", "256"),
        ("launch -n 2", "after --"),
        ("launch -n 2 devices --json", "after --"),
        ("launch -n 2 -- ./program", "./program"),
        (f"launch -n 2 --ps 1 -- {TRAIN} --collectives mpi", "--ps"),
        ("worker", "TF_CONFIG"),
        ("worker --cluster cluster.json --job worker", "--task"),
    ],
)
def test_bad_usage_has_status_2(files, line, culprit):
    assert culprit in refuse(line, status=2)


def test_devices_lists_the_cpu():
    cpu = weft_json("devices")[0]
    assert cpu["device"] == "cpu"
    assert 1 <= cpu["threads"] <= len(os.sched_getaffinity(0))
    assert weft("devices").stdout.splitlines()[1].split()[:2] == ["cpu", str(cpu["threads"])]
