from dsh_spotter.cli import main

main()
