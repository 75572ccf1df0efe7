"""Teams and contexts, as the program holds them."""

from __future__ import annotations

from collections.abc import Mapping
from enum import IntFlag
from typing import Any, Self

from pyshmem.base.agents import require_host
from pyshmem.base.arguments import c_int, whole_number
from pyshmem.errors import InvalidArgument, InvalidState, WrongType
from pyshmem.events.kinds import Complete, Fence
from pyshmem.events.routes import Engine
from pyshmem.fabric import teams as fabric
from pyshmem.session import joined_world, this_pe

__all__ = [
    "Team",
    "TEAM_WORLD",
    "TEAM_SHARED",
    "TEAM_INVALID",
    "Ctx",
    "CTX_DEFAULT",
    "CTX_INVALID",
    "CTX",
    "CTX_PRIVATE",
    "CTX_SERIALIZED",
    "CTX_NOSTORE",
]


class CTX(IntFlag):
    """Promises about the use of a context. They only allow a library to go faster, so here they change nothing."""

    PRIVATE = 1
    SERIALIZED = 2
    NOSTORE = 4


CTX_PRIVATE, CTX_SERIALIZED, CTX_NOSTORE = CTX


class _Handle:
    """A name for something that can be destroyed. Copies are equal, and an invalid handle is false."""

    def __init__(self, other: Self | None = None) -> None:
        if other is not None and not isinstance(other, type(self)):
            kind = type(self).__name__
            raise WrongType(f"{kind}() copies another {kind}, not {other!r}")
        self._referent: Any = None if other is None else other._referent
        self._is_constant = False

    @classmethod
    def _of(cls, referent: object, is_constant: bool = False) -> Self:
        handle = cls()
        handle._referent, handle._is_constant = referent, is_constant
        return handle

    def __eq__(self, other: object) -> bool:
        return self._referent is other._referent if isinstance(other, type(self)) else NotImplemented

    def __bool__(self) -> bool:
        return self._referent is not None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """Release it and make this handle invalid. The predefined handles stay as they are."""
        if not self._is_constant:
            referent, self._referent = self._referent, None
            if isinstance(referent, _Split | Context):
                referent.close()


class _Split:
    """A team that split_strided made."""

    def __init__(self, team: fabric.Team, config: dict[str, int]) -> None:
        self.team, self.config = team, config

    def __str__(self) -> str:
        return str(self.team)

    @property
    def is_live(self) -> bool:
        world = this_pe().world
        return world is not None and world.teams.get(self.team.handle) is self.team

    def close(self) -> None:
        if self.is_live:
            joined_world().destroy(self.team)


class Team(_Handle):
    """An ordered set of PEs. `int(team)` is its ACLSHMEM handle, which a kernel can use."""

    def __repr__(self) -> str:
        return f"<Team: {self._referent or 'invalid'}>"

    def __index__(self) -> int:
        return members_of(self, "int(team)").handle if self else -1

    def my_pe(self) -> int:
        """This PE's number in the team."""
        return members_of(self, "my_pe").rank

    def n_pes(self) -> int:
        """The number of PEs in the team."""
        return members_of(self, "n_pes").size

    def translate_pe(self, pe: int | None = None, team: Team | None = None) -> int:
        """The number in `team`, or in the world, of this team's PE `pe`, or of the caller."""
        origin, destination = members_of(self, "translate_pe"), members_of(team, "translate_pe")
        rank = origin.rank if pe is None else whole_number(pe, "translate_pe's pe", 0, origin.size - 1)
        translated = destination.translate(origin.members[rank])
        if translated < 0:
            raise InvalidState(f"PE {rank} of {origin} is not in {destination}")
        return translated

    def split_strided(
        self,
        start: int = 0,
        stride: int = 1,
        size: int | None = None,
        config: Mapping[str, int] | None = None,
        **kwargs: int,
    ) -> Team:
        """Collective. The team of `size` PEs, `stride` apart from `start`. The other PEs get an invalid team."""
        parent = members_of(self, "split_strided")
        ranks = _strided_ranks(parent, start, stride, size)
        settings = _team_config({**(config or {}), **kwargs})
        call = f"split_strided(start={ranks.start}, stride={ranks.step}, size={len(ranks)})"
        team = joined_world().split(parent, call, [parent.members[rank] for rank in ranks])
        return Team._of(team and _Split(team, settings))

    def get_config(self) -> dict[str, int]:
        """The configuration that the team was made with."""
        members_of(self, "get_config")
        return dict(self._referent.config) if isinstance(self._referent, _Split) else _team_config({})

    def create_ctx(self, options: int = 0) -> Ctx:
        """A context whose calls number PEs as this team does."""
        return Ctx.create(options, self)

    def sync(self) -> None:
        """Wait for every member, but not for their transfers."""
        members_of(self, "sync").barrier("sync")


class Context:
    """A context that the program made. Observers get it in a transfer's route, and None for the default one."""

    def __init__(self, team: Team) -> None:
        self.team, self.is_live = Team(team), True

    def __str__(self) -> str:
        return f"on {self.team._referent}"

    def close(self) -> None:
        if self.is_live:
            self.is_live = False
            this_pe().door.tell(Complete(Engine.HOST, None, self))


class Ctx(_Handle):
    """A set of transfers that is ordered and completed apart from the others."""

    def __repr__(self) -> str:
        return f"<Ctx: {self._referent or 'invalid'}>"

    @staticmethod
    def create(options: int = 0, team: Team | None = None) -> Ctx:
        """A new context, whose calls number PEs as `team` does."""
        whole_number(options, "a context's options", 0, sum(CTX))
        members_of(team, "Ctx.create")
        return Ctx._of(Context(TEAM_WORLD if team is None else team))

    def get_team(self) -> Team:
        """The team that the context was made on."""
        context = context_of(self, "get_team")
        return Team(context.team if context else TEAM_WORLD)

    def fence(self) -> None:
        """Order this context's earlier puts and atomics before its later ones to the same PE."""
        this_pe().door.tell(Fence(context_of(self, "fence")))

    def quiet(self) -> None:
        """Complete this context's transfers."""
        this_pe().door.tell(Complete(Engine.HOST, None, context_of(self, "quiet")))


TEAM_WORLD = Team._of("the world", is_constant=True)
TEAM_SHARED = Team._of("the PEs that share memory", is_constant=True)
TEAM_INVALID = Team._of(None, is_constant=True)
CTX_DEFAULT = Ctx._of("default", is_constant=True)
CTX_INVALID = Ctx._of(None, is_constant=True)


def members_of(team: Team | int | None, call: str) -> fabric.Team:
    """The team behind a `team` argument, which may be an ACLSHMEM handle too."""
    require_host(call)
    if team is None or team == TEAM_WORLD:
        return joined_world().everyone
    if team == TEAM_SHARED:
        return joined_world().shared
    if isinstance(team, Team):
        found: fabric.Team | None = team._referent.team if team and team._referent.is_live else None
    elif isinstance(team, int):
        found = joined_world().teams.get(team)
    else:
        raise WrongType(f"{call}'s team must be a Team, not {team!r}")
    if found is None:
        raise InvalidState(
            f"{call} got an invalid team: this PE is not a member, or the team was destroyed or finalised",
            fix="a split gives an invalid team to the PEs that it leaves out, so guard the call with `if team:`",
        )
    return found


def context_of(ctx: Ctx | None, call: str) -> Context | None:
    """The context behind a `ctx` argument, or None for the default one."""
    require_host(call)
    if ctx is None or ctx == CTX_DEFAULT:
        return None
    if not isinstance(ctx, Ctx):
        raise WrongType(f"{call}'s ctx must be a Ctx, not {ctx!r}")
    context: Context | None = ctx._referent
    if context is None or not context.is_live:
        raise InvalidState(f"{call} got a context that is invalid or was destroyed")
    return context


def _strided_ranks(parent: fabric.Team, start: Any, stride: Any, size: Any) -> range:
    start = whole_number(start, "split_strided's start", 0, parent.size - 1)
    stride = c_int(stride, "split_strided's stride")
    if stride == 0 and size != 1:
        raise InvalidArgument("split_strided's stride must not be 0, unless size is 1")
    ranks = range(start, parent.size if stride >= 0 else -1, stride or 1)
    if size is None:
        return ranks
    what = f"split_strided's size, from PE {start} of {parent.size} with stride {stride},"
    return ranks[: whole_number(size, what, 1, len(ranks))]


def _team_config(given: Mapping[str, int]) -> dict[str, int]:
    config = {"num_contexts": 0}
    for name, value in given.items():
        if name.lower() not in config:
            raise InvalidArgument(f"a team has no setting {name!r}: the only one is num_contexts")
        config[name.lower()] = whole_number(value, name)
    return config
