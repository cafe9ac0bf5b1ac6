"""`python -m elmbench`."""

from elmbench.cli import main

if __name__ == "__main__":
    main()
