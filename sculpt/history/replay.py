"""Does steps again, through the very shaders that did them live."""

from collections.abc import Iterable, Sequence

from sculpt.brushes.backlog import Backlog
from sculpt.brushes.painting import Course, Painting, legs
from sculpt.brushes.step import Step
from sculpt.errors import SculptError
from sculpt.field.field import Field
from sculpt.field.lattice import Key
from sculpt.field.revision import Revision, restore
from sculpt.geometry.box import Box
from sculpt.history.history import AnyStep, History
from sculpt.history.regeneration import generated, recipe_of, revision_to, shaping
from sculpt.layers.plan import BASE, MapStep, features_of

UNDOABLE = 32
"""Only this many steps at the end of a replay are sure to keep patches, since batched ones have none."""


def checked_steps(given: object) -> list[AnyStep]:
    if not isinstance(given, Iterable) or isinstance(given, (str, bytes)):
        raise SculptError("history must be a list of steps, such as world.history")
    steps = []
    for number, item in enumerate(given):
        if not isinstance(item, AnyStep) and not (isinstance(item, (tuple, list)) and len(item) == 2):
            raise SculptError(
                f"step {number} must be a sculpt.Step or a (brush, path) pair, not a {type(item).__name__}"
            )
        try:
            steps.append(item if isinstance(item, AnyStep) else Step(*item))
        except SculptError as error:
            raise SculptError(f"step {number}: {error}") from error
    return steps


def change_map(history: History, step: MapStep, checks_carving: bool = False) -> None:
    """With `checks_carving` the features are carved now, and the step is taken back if they cannot be."""
    field = history.field
    field.check_idle()
    changes = {name: value for name, value in step.changes if field.plan.get(name) != value}
    plan = {name: value for name, value in {**field.plan, **changes}.items() if value is not None}
    old, new = recipe_of(field.plan), recipe_of(plan)
    if not old["kind"] and new != old | {"seed": new["seed"]} and len(new["coasts"]) >= len(old["coasts"]):
        raise SculptError("land masks and generation settings need a world from World.generate, with its history")
    if old["kind"] and new != old:
        other = _perform_all(History(generated(field, plan)), list(shaping(history.steps[: history.position])), 0)
        try:
            field.beneath.lift(field.lattice.columns_in(field.lattice.ground))
            revision = revision_to(field, other.field)
            revision.plan = changes | {name: other.field.plan.get(name) for name in BASE}
            history.origin.keep(revision.tiles, field.tiles.slot)
            inverse = restore(field, [revision])
        finally:
            other.close()
            other.field.close()
    else:
        inverse = restore(field, [Revision(plan=changes)])
    try:
        if checks_carving:
            field.carve(field)
    except BaseException:
        restore(field, [inverse]).release(field)
        inverse.release(field)
        raise
    history.add(step, inverse)


def perform(history: History, step: AnyStep) -> None:
    if isinstance(step, MapStep):
        change_map(history, step)
        return
    painting = Painting(history.field, step.brush, history)
    try:
        for number, points in enumerate(legs(step)):
            if number:
                painting.repeat()
            painting.extend(points, painting)
        painting.finish()
    except BaseException:
        painting.cancel()
        raise
    finally:
        history.field.rest()


def replay(source: History, steps: Sequence[AnyStep]) -> History:
    """A new field, made from the source's origin by those steps."""
    history = History(source.origin.make_field())
    origin, history.budget = history.origin, source.budget
    origin.columns = source.origin.columns
    origin.chunks = source.origin.chunks
    return _perform_all(history, steps, UNDOABLE)


def _needed(backlog: Backlog, field: Field, step: AnyStep, course: Course | None) -> Box | None:
    """The ground that must be up to date for a step, or None for all. Features depend on ground far from them."""
    if not course or isinstance(step, MapStep) or (step.brush.sees_features and features_of(field.plan)):
        return None
    return backlog.footprint(step, course)


def _perform_all(history: History, steps: Sequence[AnyStep], undoable: int) -> History:
    """Closes the history and its field if it fails."""
    field = history.field

    def before_writing(keys: list[Key]) -> None:
        (field.beneath.lift_round if field.chunks.columns else field.beneath.lift)(key[::2] for key in keys)
        if undoable:
            history.origin.keep(keys, field.tiles.slot)

    backlog, early = Backlog(field, before_writing), len(steps) - undoable
    history.budget = history.budget if undoable else 0
    try:
        for number, step in enumerate(steps):
            try:
                course = Course(field.lattice, step.brush) if number < early and isinstance(step, Step) else None
                if course and isinstance(step, Step) and backlog.add(step, course):
                    history.add(step, None)
                else:
                    backlog.flush(_needed(backlog, field, step, course))
                    perform(history, step)
                    if backlog.is_waiting:  # Its patch lacks steps that came before it.
                        history.forget()
            except SculptError as error:
                raise SculptError(f"step {number}: {error}") from error
            field.gpu.guard.checkpoint()
        backlog.flush(None)
    except BaseException:
        history.close()
        field.close()
        raise
    return history
