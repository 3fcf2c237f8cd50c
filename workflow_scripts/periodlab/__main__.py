from periodlab.cli.main import main

main()
