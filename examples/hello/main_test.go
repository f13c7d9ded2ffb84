package main

func Example() {
	main()
	// Output: {"region": "EU", "card": "************1111", "total": 7.50}
}
