from soakcal.cli import main

main()
