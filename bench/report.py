"""The results as a Markdown table and as a chart."""

from html import escape
from statistics import median

from .cases import COMPARISONS, GROWTH, Case
from .trial import COMPILING_UV, Sample

#: The samples of each tool, by case.
Results = dict[str, dict[str, list[Sample]]]


def _seconds(samples: list[Sample]) -> float:
    return median(sample.seconds for sample in samples)


def _peak(samples: list[Sample]) -> float:
    return max(sample.peak_mib for sample in samples)


def _best_uv(tools: dict[str, list[Sample]]) -> float:
    return min(_seconds(tools[tool]) for tool in ("uv", COMPILING_UV) if tool in tools)


def _ratios(results: Results) -> list[tuple[Case, float]]:
    measured = [case for case in COMPARISONS if {"uv", "rwheel"} <= results.get(case.name, {}).keys()]
    return [(case, _best_uv(results[case.name]) / _seconds(results[case.name]["rwheel"])) for case in measured]


def _cell(samples: list[Sample]) -> str:
    if not samples:
        return ""
    cpu = median(sample.cpu_seconds for sample in samples)
    return f"{_seconds(samples):.3g} / {cpu:.3g} / {_peak(samples):.0f}"


def table(results: Results) -> str:
    shown = [it for it in ("rwheel", "uv", COMPILING_UV, "pip") if any(it in tools for tools in results.values())]
    head = ["Case", "Name", "Verification", "Runs", *shown, "best uv ÷ rwheel", "Target"]
    lines = [f"| {' | '.join(head)} |", "|---" * len(head) + "|"]
    for case, ratio in _ratios(results):
        tools = results[case.name]
        verdict = f"{case.target:g}, {'met' if ratio >= case.target else '**missed**'}" if case.target else ""
        cells = [_cell(tools.get(tool, [])) for tool in shown]
        checks = "default" if case.verify else "off" if case.action == "install" else ""
        row = [case.title, f"`{case.name}`", checks, str(len(tools["rwheel"])), *cells, f"{ratio:.2f}", verdict]
        lines.append(f"| {' | '.join(row)} |")
    return "\n".join(lines)


def growth_table(results: Results) -> str:
    lines = ["| Case | Name | Usual | Ten times | Time grows | Memory grows |", "|---" * 6 + "|"]
    for pair in GROWTH:
        if all(case.name in results for case in pair):
            usual, large = (results[case.name]["rwheel"] for case in pair)
            growth = [f"{measure(large) / measure(usual):.1f}" for measure in (_seconds, _peak)]
            lines.append(f"| {' | '.join([pair[0].title, f'`{pair[0].name}`', _cell(usual), _cell(large), *growth])} |")
    return "\n".join(lines)


def chart(results: Results) -> str:
    """One bar for each case, with a line at uv's speed and a tick at the target."""
    ratios = _ratios(results)
    left, row = 360, 22
    unit = 400 / max(1, *(max(ratio, case.target or 0) for case, ratio in ratios))
    height = row * len(ratios) + 36
    shapes = [f'<rect width="820" height="{height}" fill="white"/>']
    for number, (case, ratio) in enumerate(ratios):
        y = 28 + row * number
        colour = "#d95f02" if ratio < (case.target or 0) else "#1b9e77"
        shapes.append(f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{escape(case.title)}</text>')
        shapes.append(f'<rect x="{left}" y="{y}" width="{ratio * unit:.0f}" height="16" fill="{colour}"/>')
        if case.target:
            shapes.append(f'<rect x="{left + case.target * unit:.0f}" y="{y}" width="2" height="16"/>')
        shapes.append(f'<text x="810" y="{y + 12}" text-anchor="end">{ratio:.1f}</text>')
    shapes.append(f'<rect x="{left + unit:.0f}" y="22" width="1" height="{height - 28}" fill="grey"/>')
    shapes.append(f'<text x="{left}" y="14">Speed relative to uv (grey line); black ticks are the targets</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" width="820" height="{height}" style="font: 12px sans-serif">'
    return "\n".join([head, *shapes, "</svg>\n"])
