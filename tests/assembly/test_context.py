"""What a tool's context gives an agent: the files that it may show and change, and skills."""

import pytest

from wevr_core import Context, Skill, Tool, WevrError
from wevr_core.runtime.referee import Referee
from wevr_core.runtime.world import Host, Rule, World
from wevr_core.testing import assemble
from wevr_core.testing.stage import put


def rights(ctx: Context, path: str) -> str:
    return " ".join(["show"] * ctx.may_show(path) + ["edit"] * ctx.may_edit(path))


def test_only_a_writer_may_edit_and_nobody_is_shown_a_secret_or_an_outside_file(pack, tmp_path):
    put(tmp_path, {"app/a.py": "", "app/.env": "", "outside": ""})
    (tmp_path / "app/link").symlink_to(tmp_path / "outside")
    settings = "".join(f"agents.compose-{name}.tools = ['rights']\n" for name in ("coder", "reviewer", "tester"))
    team = assemble("wevr_compose", pack("p", Tool("rights", rights)), settings=settings)
    referee = Referee(World(team, tmp_path / "app", Host()))

    def ask(agent, path):
        return referee.tool("s", f"compose-{agent}", "rights", {"path": path})

    assert [ask(agent, "a.py") for agent in ("coder", "reviewer", "tester")] == ["show edit", "show", "show"]
    assert not any("show" in ask("coder", path) for path in (".env", "link", "../outside"))


def test_skills_reach_only_the_agents_that_have_them_and_obey_the_users_rules(pack, tmp_path):
    class Strict(Host):
        def rules(self, agent):
            return [Rule("skill", "priv*", "deny")]

    skills = pack("p", Skill("prose", "For docs", "Be plain."), Skill("private", "For nobody", "Hush."))
    settings = "agents.compose-coder.skills = true\nagents.compose-tester.tools = ['wevr_skill']"
    team = assemble("wevr_compose", skills, settings=settings)
    told = [name for name, member in team.members.items() if "prose (For docs)" in member.agent.prompt]
    assert told == ["compose-coder"] and "wevr_skill" not in team.members["compose-reviewer"].agent.tools
    referee = Referee(World(team, tmp_path, Strict()))
    assert referee.tool("s", "compose-coder", "wevr_skill", {"name": "prose"}) == "Be plain."
    for agent, name, why in (
        ("compose-coder", "prse", "Did you mean 'prose'"),
        ("compose-coder", "private", "rules deny"),
        ("compose-tester", "prose", "may load no skills"),
    ):
        with pytest.raises(WevrError, match=why):
            referee.tool("s", agent, "wevr_skill", {"name": name})
