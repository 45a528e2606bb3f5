"""Small ClusterCockpit job archives."""

import json

META = {
    "jobId": 7,
    "cluster": "c",
    "startTime": 1767607200,
    "duration": 100,
    "jobState": "timeout",
    "resources": [{"hostname": "n1"}],
}


def block(unit, *series):
    listed = [{"hostname": "n1", "id": "0", "data": data} for data in series]
    return {"unit": unit, "timestep": 60, "series": listed}


def write_archive(folder, data, meta=META):
    folder.mkdir(parents=True)
    (folder / "meta.json").write_text(json.dumps(meta))
    (folder / "data.json").write_text(data if isinstance(data, str) else json.dumps(data))
    return folder
