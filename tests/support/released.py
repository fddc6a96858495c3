"""Describes the public interface. Run it to print the description that a release freezes."""

import argparse
import dataclasses
import enum
import importlib
import inspect
import json

MODULES = ["", ".rpg", ".thule", ".template", ".stats", ".plots", ".widgets", ".exercises"]
SPECIAL = ("__call__", "__getitem__", "__len__", "__array__", "__bool__", "__format__")


def arguments(function):
    """Each argument's name, kind and default."""
    return [
        [p.name, p.kind.name, None if p.default is p.empty else _shown(p.default)]
        for p in inspect.signature(function).parameters.values()
    ]


def _shown(default):
    return "a function" if inspect.isfunction(default) else repr(default)


def members(cls):
    """The members that our classes give it, with the arguments of those that are methods."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("rlnotes")]
    names = {name for base in ours for name in (*vars(base), *inspect.get_annotations(base))}
    found = {}
    for name in sorted(n for n in names if n[0] != "_" or n in SPECIAL):
        member = getattr(cls, name, None)
        is_field = dataclasses.is_dataclass(cls) and name in cls.__dataclass_fields__
        is_method = (inspect.isfunction(member) or inspect.ismethod(member)) and not is_field
        found[name] = arguments(member) if is_method else None
    return found


def names():
    found = {}
    for module in (importlib.import_module(f"rlnotes{suffix}") for suffix in MODULES):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            if isinstance(thing, enum.EnumType):
                found |= {f"{path}.{member.name}": member.value for member in thing}
            elif inspect.isclass(thing):
                found[path] = None if issubclass(thing, int | Exception) else arguments(thing)
                found |= {f"{path}.{member}": value for member, value in members(thing).items()}
            else:
                found[path] = arguments(thing) if callable(thing) else thing
    return found


def attributes():
    """What the constructors put on an instance, and what functions return objects with."""
    import rlnotes
    from rlnotes import rpg, template, thule, widgets

    game, grid = thule.KingOfThule(), rlnotes.Grid("SG")
    things = [grid, rlnotes.TableGame(grid.P), rpg.Fight(rpg.Battle()), rpg.Study(), rpg.Balance()]
    things += [thule.Match(game), template.AI(game), rlnotes.customise(grid)]
    found = {type(thing).__name__: thing for thing in things[:-1]}
    found |= {"customise": things[-1], "thule.Study": thule.Study()}
    found |= {"panel": widgets.fight(rpg.Battle())}
    return {key: [name for name in dir(thing) if name[0] != "_"] for key, thing in found.items()}


def flags(parser, command="rlnotes"):
    """Each flag or positional argument, with its default, its choices and whether it is needed."""
    found = {}
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found |= flags(inner, f"{command} {name}")
        else:
            for flag in action.option_strings or [action.metavar]:
                facts = [repr(action.default), list(action.choices or []), action.required]
                found[f"{command} {flag}"] = facts
    return found


def interface():
    from rlnotes.cli import _parser

    return {"names": names(), "attributes": attributes(), "flags": flags(_parser())}


if __name__ == "__main__":
    parts = (
        f' "{part}": {{\n'
        + ",\n".join(f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items())
        + "\n }"
        for part, entries in interface().items()
    )
    print("{\n" + ",\n".join(parts) + "\n}")
