plumb_test(api_tests api kube_api)
plumb_test(sizing_tests sizing sizing)
plumb_test(client_tests client kube_client listeners)
plumb_test(bootstrap_tests bootstrap flags listeners)
