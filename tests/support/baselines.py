"""Baselines as the first release wrote them."""


def whole_plans(seamline, model, *flags):
    """A baseline of version 1: the whole plan of every case. `flags` name one target."""
    plans = []
    for case in seamline.json("check", model, *flags, status=(0, 1))["cases"]:
        shapes = [f"--shape={word}" for word in case["label"].split() if "=" in word]
        function = ["--function", *case["functions"]] if len(case["functions"]) == 1 else []
        plans.append(seamline.json("plan", model, *flags, *function, *shapes))
    return {"schema": 1, "plans": plans}
