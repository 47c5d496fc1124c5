import pickle
import random

import pytest
from wevr_squeeze import quick, sessions
from wevr_squeeze.signals import grade


@pytest.mark.parametrize(("fill", "score"), [(25, 77), (40, 64), (50, 55), (70, 18), (85, 9), (100, 0), (120, 0)])
def test_fill_follows_the_curve(chat, fill, score):
    chat.step(fill * 1000)
    assert (chat.scores["fill"], chat.scores["signals"]["fill"]) == (fill, score)
    assert chat.scores["resource_health"] == pytest.approx(score / 2 + 50, abs=0.6)


def test_grades():
    assert "".join(map(grade, (100, 90, 89, 80, 79, 70, 69, 55, 54, 40, 39))) == "SSAABBCCDDF"


def test_health_rises_only_after_a_compaction(chat):
    chat.step(70_000)
    chat.step(10_000)
    seen = [chat.scores["resource_health"]]
    for _ in range(4):
        chat.send("compacted")
        assert "just compacted" in quick(chat.ctx)
        chat.step(25_000)
        seen.append(chat.scores["resource_health"])
    assert seen == [59, 81, 72, 64, 64]


def test_titles_and_other_agents_do_not_count(chat):
    chat.step(90_000, purpose="title")
    chat.step(90_000, agent=None)
    assert "No scores yet" in quick(chat.ctx) and not chat.notices


def test_an_unknown_window_gives_no_made_up_score(chat):
    chat.step(90_000, window=0)
    assert quick(chat.ctx).startswith("Context unknown (90,000 tokens), ResourceHealth unknown, SessionEfficiency 86")
    assert "context limit" in quick(chat.ctx)


def test_each_signal_of_efficiency(chat):
    for text in ("word " * 11, "word " * 10, "b", "c"):
        chat.say(text)
    chat.call("read", "a", size=8000)
    chat.step(output=150)
    chat.call("write", "a")
    for path in "abc":
        chat.call("read", path, size=8000 if path == "b" else 3999)
    chat.call("delegate", brief=600, size=400)
    for _ in range(9):
        chat.step()
    assert chat.scores["signals"]["bloat"] == 100
    chat.step()
    wanted = {"stale": 75, "bloat": 50, "density": 50, "delegation": 60, "waste": 60}
    assert wanted.items() <= chat.scores["signals"].items()
    assert (chat.scores["wasted_tokens"], chat.scores["session_efficiency"]) == (4000, 60)


def test_each_alert_comes_once(chat):
    chat.say("Start")
    for fill in (10, 30, 49, 60, 61, 69, 75, 76, 85, 99):
        chat.step(fill * 1000)
    for _ in range(50):
        chat.call("list")
    assert [" ".join(notice.split()[1:5]) for notice in chat.notices] == [
        "A new session will", "The context is 75%", "The context is 85%", "25 tool calls are", "40 tool calls are",
    ]  # fmt: skip
    assert "ResourceHealth is down to 58" in chat.notices[1]


def test_health_warns_three_times_five_minutes_apart(chat):
    chat.step()
    start, times = chat.now, []
    for _ in range(30):
        chat.step(72_000)
        times += [round(chat.now - start)] * (len(chat.notices) - len(times))
        chat.now += 61
    assert times == [0, 305, 610] and chat.notices[0] == "compose: ResourceHealth fell from 100 to 58."


def test_loops(chat):
    for text in ("yes", "Fix the login test", "yes", "fix the LOGIN test now", "yes", "Add a logout page"):
        chat.say(text)
    for number in range(4):
        chat.call("shell", command="pytest", error="exit 1")
        chat.call("write", "a.py")
        chat.call("read", f"{number}.py", error="missing")
    assert not chat.notices
    chat.say("Please fix the login test")
    for number in range(7):
        chat.call("shell", command="pytest", error="exit 1", digest=str(number))
    chat.call("write", "a.py")
    chat.call("write", "a.py")
    assert [notice.split(": ")[2][:22] for notice in chat.notices] == [
        "much the same was aske", "the same shell call fa", "a.py was edited 5 time",
    ]  # fmt: skip


def test_alerts_can_be_turned_off(chats, tmp_path):
    (tmp_path / "wevr.toml").write_text("[packs.wevr_squeeze]\nalerts = false\n")
    (chat := chats()).step(90_000)
    assert chat.scores["fill"] == 90 and not chat.notices


def test_memory_stays_flat(chat):
    chance, sizes = random.Random(1), []
    for number in range(10_001):
        chat.ctx.session = "long" if number % 2 else f"short_{number // 20}"
        chat.call(chance.choice(("read", "write", "delegate")), f"{number}.py", size=chance.randrange(9000))
        if number in (2000, 10_000):
            sizes.append(len(pickle.dumps(sessions._open)))
    assert sizes[1] < sizes[0] * 1.2
