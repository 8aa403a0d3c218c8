"""Printing each figure beside its baseline from the same run."""

HEADER = "| Measure | Pausedesk | Baseline | Ratio | Target | Met |\n|---|---|---|---|---|---|"


def seconds(value):
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def row(measure, ours, baseline="", ratio="", target="", met=None):
    verdict = "" if met is None else "yes" if met else "**no**"
    print(f"| {measure} | {ours} | {baseline} | {ratio} | {target} | {verdict} |", flush=True)


def at_most(measure, ours, baseline, of, times=None):
    target, met = (f"at most {times:g}×", ours <= times * baseline) if times else ("", None)
    row(
        measure,
        seconds(ours),
        f"{seconds(baseline)}, {of}",
        f"{ours / baseline:.2g}×".replace("e+0", "e"),
        target,
        met,
    )


def faster(measure, ours, baseline, of, times):
    ratio = baseline / ours
    row(
        measure,
        seconds(ours),
        f"{seconds(baseline)}, {of}",
        f"{ratio:.1f}× faster",
        f"{times}×",
        ratio >= times,
    )
