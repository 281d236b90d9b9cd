"""A first policy: the jobs with the shortest time limits go first, wherever they fit."""

import dryrack


def schedule(c: dryrack.Cluster) -> None:
    """Decide what runs. dryrack calls this whenever a job has arrived or ended."""
    for job in sorted(c.fitting(), key=lambda job: job.limit_ns):
        c.try_start(job)


if __name__ == "__main__":
    dryrack.run(schedule, name="shortest")
