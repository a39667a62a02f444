import TapCLI

Program.main()
