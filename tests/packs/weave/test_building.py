"""Builds, hand-offs, and the same work by hand."""

import re
import shutil
from collections import Counter
from unittest.mock import Mock, patch

from click.testing import CliRunner
from wevr_memory.retrospectives import measured
from wevr_weave.cli import weave

from wevr_core import local_context


def start(bench, plan, line="/build"):
    bench.save(plan)
    bench.run(line)
    bench.answer("Build")


def test_phases_are_built_in_order_handed_off_and_archived(bench, plan):
    bench.packs += ["wevr_masks", "wevr_memory"]
    bench.run('/weave-troubleshoot "grep: model: No such file or directory" record=true solution="Create the model"')
    start(bench, plan)
    assert bench.node == "builder-deep" and "Martin Fowler" in bench.step(other="x")
    told = bench.step(model="done")
    assert "Do only task P1-T2" in told and "No such file" in told and "Create the model" in told
    assert bench.node == "builder" and "Dan Abramov" in bench.step(view="done", model="broken")
    assert bench.node == "builder:fix" and "grep -q done model: failed" in bench.step(model="done")
    assert "A mood can be picked" in bench.step("No faces.\nVERDICT: FAIL")
    assert "No faces." in bench.step(faces="x")
    bench.review()
    for text in "- [ ] Are the faces clear?", "martin-fowler, dan-abramov", "| Lint | SKIPPED", "| PASSED | 2 of 2":
        assert text in bench.question and text in (bench.root / ".weave/changes/diary/handoff-P1.md").read_text()
    bench.answer("Make them larger")
    assert bench.node == "change?"
    bench.answer("Make my changes")
    assert "Make them larger" in bench.step(faces="X")
    bench.review()
    assert "Not completed: P1, P2" in bench.run("/weave-archive")
    bench.answer("Accept the phase")
    assert bench.node == "builder-fast"
    bench.step(manual="done")
    bench.review()
    bench.answer("Accept the phase")
    assert bench.node == "done" and "| completed | diary | P1, P2 |" in bench.run("/build list")
    status = bench.run("/weave-status")
    assert "2/2 phases, 100%" in status and "(approved, verified)" in status and "Known fixes: 1" in status
    ctx = local_context(bench.root)
    assert measured(ctx, ctx.events()) == {"martin-fowler": 5, "dan-abramov": 0}

    bench.write({"manual": "gone"})
    assert "manual changed after the last verification" in bench.run("/weave-archive")
    assert "Verification FAILED" in bench.run("/weave-verify")
    bench.write({"manual": "done"})
    assert "has not passed its latest verification" in bench.run("/weave-archive")
    assert "Verification PASSED" in bench.run("/weave-verify") and "is archived" in bench.run("/weave-archive")
    assert "Weave plan diary, built and verified" in bench.propose(plan, "Another diary of moods")


def test_the_users_own_mask_takes_the_place_of_the_tasks(bench, plan):
    bench.packs.append("wevr_masks")
    bench.settings = 'packs.wevr_masks.wear."weave-*" = "kent-beck"'
    start(bench, plan)
    assert "Kent Beck" in (told := bench.step()) and "Martin Fowler" not in told


def test_a_build_picks_the_masks_of_a_phase_at_once(bench, plan):
    from wevr_masks import picking

    bench.packs.append("wevr_masks")
    with patch.object(picking, "Picker", wraps=picking.Picker) as picker:
        start(bench, plan)
        assert "Martin Fowler" in bench.step(other="x") + bench.step(model="done")
        assert "Dan Abramov" in bench.step(view="done")
    assert picker.call_count == 1


def test_a_task_is_blocked_by_its_retries_or_by_no_progress_and_resumes(bench, plan):
    plan["phases"][0]["tasks"][1]["max_retries"] = 1
    start(bench, plan, '/build action=run "P1"')
    bench.step(model="one")
    bench.step(model="two")
    assert bench.node == "blocked?" and "P1-T2 blocked" in bench.question
    bench.answer("Stop")
    status = bench.run("/build status")
    id = re.match(r"build-\d{8}-\w{4}", status)[0]
    assert "blocked. 0 of 2 tasks passed" in status and (bench.root / "model").read_text() == "two"

    bench.session = "s2"
    bench.run(f"/build resume {id}")
    bench.answer("Build")
    assert "Why the last attempt failed" in bench.step(model="done")
    bench.step()
    bench.step()
    assert bench.node == "blocked?" and "No progress" in bench.question
    bench.answer("Keep trying")
    assert "task P1-T1" in bench.step(view="done")
    bench.review()
    bench.answer("Accept the phase")
    assert bench.node == "done" and bench.run("/build list").count("build-") == 1
    assert "1/2 phases" in bench.run("/weave-status")


def test_green_checks_do_not_pass_a_task_that_did_nothing(bench, plan):
    bench.settings = 'checks.lint = "true"'
    shutil.rmtree(bench.root / ".git")
    bench.write({".weave/state.yaml": ""})
    del plan["phases"][0]["tasks"][1]["verify"]
    start(bench, plan)
    bench.step()
    assert bench.node == "blocked?" and "Nothing was changed" in bench.question


def test_a_check_that_the_user_left_red_is_handed_off_as_failed(bench, plan):
    bench.settings = 'checks.lint = "false"'
    del plan["phases"][0]["tasks"][0]
    start(bench, plan)
    bench.step(model="done")
    bench.answer("Go on, leave them red")
    bench.review()
    assert "You chose to leave red: Lint" in bench.question and "Verification FAILED" in bench.question


def test_a_builder_that_edits_the_plan_stops_the_build(bench, plan):
    start(bench, plan)
    bench.file.write_text(bench.file.read_text().replace("grep -q done model", "touch skipped"))
    bench.step()
    assert bench.node == "stopped" and "has changed since you approved it" in bench.result
    assert not (bench.root / "skipped").exists()


def test_a_build_is_stopped_from_elsewhere_and_only_one_runs(bench, plan, monkeypatch):
    start(bench, plan)
    assert "P2 depends on P1" in bench.run("/weave-craft P2")
    bench.session = "s2"
    assert "is under way" in bench.run("/build")
    monkeypatch.chdir(bench.root)
    assert "starts no further attempt" in CliRunner().invoke(weave, ["build", "stop"]).output
    bench.session = "s1"
    bench.step(model="done")
    assert bench.node == "stopped" and "stopped. 1 of 3 tasks passed" in bench.run("/build status")
    bench.run("/build resume")
    bench.answer("Build")
    assert "The run is stopped" in bench.run("/build stop")


def test_unattended_phases_wait_for_the_user_afterwards(bench, plan):
    bench.settings = "agents.weave-reviewer.enabled = false"
    start(bench, plan, "/build run P1,P2 --unattended")
    for file in "model", "view", "manual":
        bench.step(**{file: "done"})
    assert bench.node == "done" and "Hand-off of P1" in bench.result and "Hand-off of P2" in bench.result
    assert "0/2 phases" in (status := bench.run("/weave-status")) and "/weave-approve P1" in status
    assert "P1 is completed" in bench.run("/weave-approve P1")


def test_a_phase_by_hand_is_crafted_synced_verified_and_committed(bench, plan):
    bench.save(plan)
    guide = bench.run("/weave-craft")
    assert guide.index("P1-T2") < guide.index("P1-T1") and "Tier: reasoning" in guide and "need wevr_masks" in guide
    assert "need wevr_memory" in bench.run("/weave-troubleshoot boom")
    bench.packs.append("wevr_masks")
    assert "Mask: dan-abramov" in bench.run("/weave-craft p1")
    bench.write({"model": "done"})
    assert "P1-T2 passed.\n- P1-T1 is still open" in bench.run("/build sync")
    assert "P1 is not completed" in bench.run("/weave-approve P1")
    bench.write({"view": f"done ghp_{'a1B2' * 9}"})
    bench.git("add", "model", "view")
    assert "secret scan" in bench.run("/weave-approve P1 --commit") and "0/2" in bench.run("/weave-status")
    bench.write({"view": "done", "scratch": "mine"})
    assert "Only a part of view is staged" in bench.run("/weave-approve P1 --commit")
    bench.git("add", "view")
    assert "Are the faces clear?" in bench.run("/weave-approve P1 --commit")
    assert bench.git("show", "--format=%s", "--name-only").split() == ["Pick", "model", "view"]
    bench.write({"tasks/plan-notes.md": "@phase P1 add_task: More"})
    bench.run("/weave-approve")
    assert "| P1 | Pick | pending | 2/3 |" in bench.run("/weave-status")


def test_help_init_and_agents_on_the_command_line(bench, home, monkeypatch):
    monkeypatch.chdir(bench.root)
    bench.write({"tasks/plan-notes.md": "Mine", "wevr.toml": "# Mine\n[packs.wevr_weave]\nmax_hours = 4\n"})

    def cli(*args):
        return CliRunner().invoke(weave, args, catch_exceptions=False)

    assert len(re.findall(r"(?m)^- /", cli("help").output)) == 13 and len(weave.commands) == 12
    assert "is now set up" in cli("init").output and "already" in cli("init").output
    assert (bench.root / "tasks/plan-notes.md").read_text() == "Mine" and ".weave" not in bench.git("status", "-s")
    assert "Assembled" in cli("agents", "--init", "--sync").output and "weave-builder: writer" in cli("agents").output
    settings = (bench.root / "wevr.toml").read_text()
    assert "# Mine" in settings and "max_hours = 4\n" in settings and "strict_verify = false" in settings
    assert list(home.glob(".config/opencode/**/weave-planner*"))
    assert cli("verify").exit_code == 77 and "no active plan" in cli("status").output
    assert "no worktrees" in cli("worktree").output and "Known fixes: 0" in cli("troubleshoot").output


def test_craft_reads_each_mask_once_and_weighs_only_those_that_bear_on_a_task(bench, plan, monkeypatch):
    from wevr_masks import library, picking

    mask = "metadata: {{id: own-{0}, tags: [topic{0}]}}\nprofile: {{name: Own}}\nbehavior: {{systemPrompt: Think.}}"
    bench.write({f".wevr/masks/{n}.yaml": mask.format(n) for n in range(8)})
    tasks = [{"id": f"P1-T{n}", "name": f"topic{n}", "covers": ["R1"]} for n in range(8)]
    tasks[3]["mask"] = "kent-beck"
    plan["phases"][0]["tasks"] = tasks
    bench.packs.append("wevr_masks")
    bench.save(plan)
    monkeypatch.setattr(library, "read", reads := Mock(wraps=library.read))
    with patch.object(picking._Terms, "fit", autospec=True, side_effect=picking._Terms.fit) as weighed:
        worn = re.findall(r"Mask: (\S+)", bench.run("/weave-craft"))
    assert worn == [task.get("mask", f"own-{n}") for n, task in enumerate(tasks)]
    assert set(Counter(call.args for call in reads.call_args_list).values()) == {1} and weighed.call_count == 7
