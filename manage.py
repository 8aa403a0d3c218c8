#!/usr/bin/env python
"""The same as the `pausedesk` executable."""

from pausedesk import main

if __name__ == "__main__":
    main()
