"""The lab's four panels."""

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from rlnotes import plots
from rlnotes.widgets.lab.trial import Trial


def picture(now: Trial, pinned: Trial | None) -> Figure:
    fig, ((wins, curves), (moves, sources)) = plots.figure(rows=2, columns=2, size=(9.6, 6.4))
    fig.set_layout_engine("none")  # fixed places hold still as a slider moves, and draw faster
    for place, ax in enumerate(fig.axes):
        ax.set_position((0.16 + 0.485 * (place % 2), 0.605 - 0.465 * (place // 2), 0.335, 0.305))
    trials = {"learner": now} | ({"pinned": pinned} if pinned else {})
    scripts = now.scripts
    best = str(scripts.won.idxmax())

    rates = {name: trial.results.won for name, trial in trials.items()}
    plots.win_rates(rates | {str(name): won for name, won in scripts.won.items()}, ax=wins)
    runs = {name: trial.runs for name, trial in trials.items()}
    levels = {name: scripts.won[name] for name in (best, "random")}
    plots.learning_curves(runs, "won", baselines=levels, points=25, ax=curves)
    plots.moves(now.results, ax=moves)
    terms = {name: trial.results for name, trial in trials.items()}
    plots.reward_sources(terms | {best: scripts.loc[[best]]}, ax=sources)

    curves.set_xlabel("training battle")
    for axis in (curves.xaxis, sources.xaxis):
        axis.set_major_locator(MaxNLocator(4))
    titles = "Who wins?", "When does it learn?", "What does each hero do?", "What is it paid for?"
    for ax, title in zip(fig.axes, titles, strict=True):
        ax.set_title(title, loc="left", fontsize=11, fontweight="bold", y=1.11)
    fig.supxlabel(
        "Judge by the top left. If the learner is paid more than the script (bottom right) but "
        "wins less, suspect the reward.\nThe band holds 80% of the seeds. The lower "
        "panels average the test battles of all seeds.",
        x=0.01,
        ha="left",
        fontsize=9,
        color="#444444",
    )
    return fig
