from evenface.cli.app import main

main()
