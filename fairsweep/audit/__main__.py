from fairsweep.audit.command import main

main()
