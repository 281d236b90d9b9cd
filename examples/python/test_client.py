"""Tests of the client against dryrack, which must be on the PATH."""

import csv
import json
import random
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

from dryrack import MINUTE, NOW, View

HERE = Path(__file__).resolve().parent


class Case(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def dryrack(self, policy, *arguments):
        command = ["dryrack", "run", "--policy", policy, "--out", self.folder / "out", *arguments]
        return subprocess.run(command, capture_output=True, text=True, cwd=HERE, timeout=120)

    def python(self, source, *arguments):
        path = self.folder / "mine.py"
        path.write_text("import dryrack, test_client\n" + textwrap.dedent(source))
        return self.dryrack(f"exec:PYTHONPATH=. '{sys.executable}' '{path}'", *arguments)

    def write(self, name, text):
        (self.folder / name).write_text(textwrap.dedent(text).lstrip())
        return self.folder / name

    def jobs(self):
        with open(self.folder / "out/jobs.csv") as file:
            return {row["job_id"]: row for row in csv.DictReader(file)}


def naive_beside(c, job, other, at):
    usual = c.place(job)
    if not usual or c.place(other, View(at, taken=usual)):
        return usual
    return c.place(job, NOW, View(at, taken=c.place(other, View(at))))


def check_picture(c):
    """Set the client's own books against dryrack's answers, and those against the obvious way to find them."""
    held = [0] * len(c.nodes)
    for job in c.running:
        assert job.state == "RUNNING" and job.start_ns <= c.now_ns < job.due_ns
        for share in job.shares:
            held[share["node"]] += share["milli_gpus"]
    free = [0 if n in c.down else node["milli_gpus"] - held[n] for n, node in enumerate(c.nodes)]
    assert free == [node["milli_gpus"] for node in c.free_nodes()] and sum(free) == c.free.milli_gpus
    assert [job.rank for job in c.pending] == sorted({job.rank for job in c.pending})
    for job in c.first(3):
        assert sum(part["nodes"] * part["milli_gpus"] for part in job.parts) == job.needs.milli_gpus
        assert c.fits(job) == bool(c.place(job))
        times = [c.now_ns, *sorted(other.due_ns for other in c.running)]
        views = [(at, View(without=[other for other in c.running if other.due_ns <= at])) for at in times]
        opening = c.earliest(job)
        assert (opening and opening.at_ns) == next((at for at, view in views if c.place(job, view)), None)
    if c.head and (opening := c.earliest(c.head)):
        for job in c.pending[1:6]:
            assert c.beside(job, c.head, opening.at_ns) == naive_beside(c, job, c.head, opening.at_ns)
    for job in c.running[:2]:
        ran = c.ran_ns(job)
        c.done_ns(job)  # fetches its status anew
        assert ran == job._status.get("ran_ns", 0)


def meddle(c, chance):
    """Do a bit of everything."""
    check_picture(c)
    if c.running and chance.random() < 0.4:
        job = chance.choice(c.running)
        act = chance.choice([c.preempt, c.preempt, c.requeue, c.kill, c.resize, c.resize])
        if act != c.resize:
            act(job)
        elif c.place(job, View(without=[job]), gpus=(gpus := chance.randint(1, 8) if job.training else None)):
            c.resize(job, gpus=gpus)
    if c.head and chance.random() < 0.05:
        c.reject(c.head, "out of luck")
    for job in c.fitting():
        if chance.random() < 0.7:
            c.start(job)
        else:
            c.start(job, nodes=[n for n, room in enumerate(c.room(job)) for _ in range(room)][-job.units :])
    if c.head and (opening := c.earliest(c.head)):
        c.reserve(c.head, opening.at_ns, c.place(c.head, View(opening.at_ns)))
        c.wait(c.head, "Limit")
    if c.arrived:
        c.wake_at(c.now_ns + MINUTE)
    check_picture(c)


class ClientTest(Case):
    def test_picture_stays_true_whatever_happens(self):
        for seed in range(4):
            chance, rows = random.Random(seed), ["job_id,submit,duration,gpus,time_limit,min_gpus,max_gpus"]
            for i in range(80):
                gpus = chance.choice([0.3, 0.5, 1, 2, 4, 8, 12])
                sizes = "1,8" if gpus in (2, 4) else ","
                rows.append(f"j{i},{i * 40},{chance.randint(10, 600)},{gpus},{chance.choice([300, 900, ''])},{sizes}")
            self.write("jobs.csv", "\n".join(rows))
            scenario = self.write(
                "scenario.yaml",
                """
                version: 1
                trace: jobs.csv
                cluster: 3x8
                outages: [{nodes: "n0[1-2]", from: 1000, for: 10m}]
                """,
            )
            source = f"""
                import random
                chance = random.Random({seed})
                dryrack.run(lambda c: test_client.meddle(c, chance), only_if_fits={seed % 2 == 1})
            """
            result = self.python(source, scenario)
            self.assertEqual(0, result.returncode, result.stderr)
            self.assertLessEqual({"COMPLETED", "PREEMPTED"}, {row["state"] for row in self.jobs().values()})

    def test_an_oracle_preempts_for_the_shortest_job(self):
        trace = self.write("jobs.csv", "job_id,submit,duration,gpus\nlong,0,100,8\nshort,10,20,8\nlater,40,85,8\n")
        source = """
            def schedule(c):
                best = min(c.running + c.pending, key=c.remaining_ns, default=None)
                if best and best.state == "PENDING":
                    for job in c.running:
                        c.preempt(job)
                    c.start(best)
            dryrack.run(schedule, oracle=ORACLE).report("All done.")
        """
        result = self.python(source.replace("ORACLE", "True"), "--trace", trace, "--cluster", "1x8", "--json")
        summary = json.loads(result.stdout)
        self.assertTrue(summary["oracle"])
        self.assertIn("All done.", summary["assumptions"])
        ends = {name: row["end"] for name, row in self.jobs().items()}
        self.assertEqual({"long": "120", "short": "30", "later": "205"}, ends)
        result = self.python(source.replace("ORACLE", "False"), "--trace", trace)
        self.assertIn("pass oracle=True", result.stderr)

    def test_a_wrong_act_shows_its_line(self):
        source = """
            def schedule(c):
                for job in c.pending:
                    c.start(job)  # too hopeful
            dryrack.run(schedule, name="greedy")
        """
        result = self.python(source, "../backfill.yaml")
        self.assertEqual(1, result.returncode)
        for text in ("at 60 s: greedy", 'job "wide": it needs 16 GPUs', '{"do":"start","job":1}', "# too hopeful"):
            self.assertIn(text, result.stderr)

    def test_printing_is_harmless(self):
        source = """
            import os
            dryrack.run(lambda c: (print("during"), os.write(1, b"from C\\n"), [c.start(j) for j in c.fitting()]))
        """
        result = self.python(source, "../backfill.yaml")
        self.assertEqual(0, result.returncode, result.stderr)
        self.assertEqual({"during", "from C"}, set(result.stderr.splitlines()))

    def test_easy_writes_the_same_files_as_the_built_in_one(self):
        shared = HERE / "../../../shared/traces"
        for arguments in (
            ["--jobs", "2000"],
            ["--jobs", "2000", "--placement", "spread"],
            ["--jobs", "500", "--effects", "all"],
            ["--trace", "../lab/sacct.txt", "--cluster", "../lab/slurm.conf"],
            ["--trace", shared / "swf/KTH-SP2.swf"],
            ["--trace", shared / "helios/venus_sept_gpu_jobs.csv", "--cluster", "100x8"],
        ):
            with self.subTest(arguments):
                if isinstance(arguments[1], Path) and not shared.exists():
                    self.skipTest("../shared is not here")
                files = []
                for policy in ("easy", f"exec:'{sys.executable}' easy.py"):
                    result = self.dryrack(policy, *arguments)
                    self.assertEqual(0, result.returncode, result.stderr)
                    files.append([(self.folder / "out" / f).read_bytes() for f in ("jobs.csv", "waits.csv")])
                self.assertTrue(files[0] == files[1])
