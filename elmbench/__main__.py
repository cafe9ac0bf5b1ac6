"""Starts the `elmbench` command, and `python -m elmbench`."""

from elmbench.interrupts import ending_quietly


def main() -> None:
    """Run the command line, ready for Ctrl-C before anything slow is imported."""
    with ending_quietly():
        from elmbench.cli import main as run_command

        run_command()


if __name__ == "__main__":
    main()
