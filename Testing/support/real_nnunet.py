"""Trains a small model with the real nnunetv2, in its own Python: `python real_nnunet.py ROOT SETTINGS`.

ROOT/raw/Dataset001_Sim is the data set, and SETTINGS is JSON. The result appears under ROOT/results.
Scans in ROOT/in are predicted into ROOT/out.
"""

import json
import os
import sys
from pathlib import Path


def environment(root):
    folders = {f"nnUNet_{name}": str(root / name) for name in ("raw", "preprocessed", "results")}
    return folders | {"nnUNet_n_proc_DA": "1", "nnUNet_compile": "0", "nnUNet_def_n_proc": "1"}


def plan(root, settings):
    from nnunetv2.experiment_planning import plan_and_preprocess_api as api

    api.extract_fingerprints([1], num_processes=1)
    name = api.plan_experiments([1], "nnUNetPlannerResEncM" if settings["residual"] else "ExperimentPlanner")
    file = root / "preprocessed" / "Dataset001_Sim" / f"{name}.json"
    plans = json.loads(file.read_text()) | settings.get("plans", {})
    full, levels = plans["configurations"]["3d_fullres"], len(settings["widths"])
    full |= {"patch_size": settings["patch"], "spacing": settings["spacing"], "batch_size": 2}
    full["architecture"]["arch_kwargs"] |= {
        "n_stages": levels,
        "features_per_stage": settings["widths"],
        "kernel_sizes": settings.get("kernels", [[3, 3, 3]] * levels),
        "strides": settings.get("strides", [[1, 1, 1]] + [[2, 2, 2]] * (levels - 1)),
        "n_blocks_per_stage" if settings["residual"] else "n_conv_per_stage": [2] * levels,
        "n_conv_per_stage_decoder": [1] * (levels - 1),
    }
    file.write_text(json.dumps(plans))
    api.preprocess([1], name, ["3d_fullres"], [1])
    return name


def train(name, settings):
    import torch
    from nnunetv2.run.run_training import get_trainer_from_args

    os.environ["nnUNet_n_proc_DA"] = "0"  # noqa: SIM112
    for fold in settings["folds"]:
        trainer = get_trainer_from_args(
            "1", "3d_fullres", fold, settings["trainer"], name, device=torch.device("cpu")
        )
        trainer.num_epochs, trainer.num_val_iterations_per_epoch = 4, 1
        trainer.num_iterations_per_epoch = settings["steps"] // 4
        trainer.initialize()
        # Its own SGD needs thousands of steps.
        trainer.optimizer = torch.optim.Adam(trainer.network.parameters())
        trainer.lr_scheduler = type(trainer.lr_scheduler)(trainer.optimizer, 1e-2, trainer.num_epochs)
        trainer.run_training()


def predict(root, settings):
    import torch
    from nnunetv2.inference.predict_from_raw_data import nnUNetPredictor

    predictor = nnUNetPredictor(device=torch.device("cpu"), allow_tqdm=False)
    predictor.initialize_from_trained_model_folder(str(next(root.glob("results/*/*"))), settings["folds"])
    (root / "out").mkdir()
    predictor.predict_from_files_sequential(str(root / "in"), str(root / "out"))


if __name__ == "__main__":
    root, settings = Path(sys.argv[1]), json.loads(sys.argv[2])
    os.environ |= environment(root)
    if not any(root.glob("results/*/*/*/checkpoint_final.pth")):
        train(plan(root, settings), settings)
    if (root / "in").exists():
        predict(root, settings)
